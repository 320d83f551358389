#include "formats/paraview/vtk.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <ostream>
#include <utility>

#include "formats/files/files.hpp"
#include "mesh/geometry.hpp"
#include "mesh/lattice.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

// The parts of a Lagrange cell in VTK's order. Each lies at one end of an axis, or runs along it.
constexpr std::array quadrilateral_parts{"000", "100", "110", "010", "*00",
                                         "1*0", "*10", "0*0", "**0"};
constexpr std::array hexahedron_parts{"000", "100", "110", "010", "001", "101", "111",
                                      "011", "*00", "1*0", "*10", "0*0", "*01", "1*1",
                                      "*11", "0*1", "00*", "10*", "11*", "01*", "0**",
                                      "1**", "*0*", "*1*", "**0", "**1", "***"};
constexpr std::uint8_t lagrange_quadrilateral = 70;
constexpr std::uint8_t lagrange_hexahedron = 72;

std::vector<std::int32_t> cell_nodes(const Mesh& mesh) {
  using Parts = std::span<const char* const>;
  std::vector<std::int32_t> nodes;
  for (const char* part : mesh.dimension == 3 ? Parts(hexahedron_parts) : quadrilateral_parts) {
    for (int node = 0; node < mesh.nodes_per_element(); ++node) {
      const auto where = [&](int i) { return i == 0 ? '0' : (i == mesh.order ? '1' : '*'); };
      const std::array<int, 3> index = geometry::indices_of_node(node, mesh.order);
      if (std::ranges::equal(std::string_view(part), index, {}, {}, where)) nodes.push_back(node);
    }
  }
  return nodes;
}

// Under a version before 2.2, readers permute the nodes of Lagrange hexahedra.
std::string opening(std::string_view type) {
  return fmt::format(
      "<?xml version=\"1.0\"?>\n"
      "<VTKFile type=\"{}\" version=\"2.2\" byte_order=\"{}Endian\" header_type=\"UInt64\">\n",
      type, std::endian::native == std::endian::little ? "Little" : "Big");
}

// ParaView takes only three components for a vector.
std::size_t width_of(const PointArray& array) {
  return array.components.size() == 2 ? 3 : array.components.size();
}

std::string attributes(std::string_view type, std::string_view name, std::size_t width) {
  return fmt::format(R"(type="{}" Name="{}" NumberOfComponents="{}")", type, xml_escaped(name),
                     width);
}

// Describes arrays in the XML, and later streams their bytes after it, one part at a time.
class AppendedData {
 public:
  explicit AppendedData(std::size_t parts) : parts_(parts) {}

  // `values_of` gives a part of the array, all of which is `total` bytes long.
  template <class Values>
  std::string add(const std::string& attributes, std::uint64_t total, Values values_of) {
    writers_.emplace_back([=, this](std::ostream& out) {
      out.write(reinterpret_cast<const char*>(&total), sizeof total);
      for (std::size_t part = 0; part < parts_; ++part) {
        const auto values = values_of(part);
        out.write(reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes());
      }
    });
    const std::uint64_t offset = std::exchange(offset_, offset_ + sizeof total + total);
    return fmt::format("<DataArray {} format=\"appended\" offset=\"{}\"/>\n", attributes, offset);
  }

  void write(std::ostream& out) const {
    out << "<AppendedData encoding=\"raw\">\n_";
    for (const auto& writer : writers_) writer(out);
    out << "\n</AppendedData>\n";
  }

 private:
  std::size_t parts_;
  std::uint64_t offset_ = 0;
  std::vector<std::function<void(std::ostream&)>> writers_;
};

void write_piece(std::ostream& out, const Mesh& mesh, std::span<const PointArray> arrays) {
  const std::size_t count = mesh.nodes_per_element();
  const std::vector<std::int32_t> nodes = cell_nodes(mesh);
  const Matrix to_even =
      interpolation_matrix(gauss_lobatto(mesh.order + 1).nodes, equispaced(mesh.order + 1));
  const auto values_of = [&](const PointArray& array, std::size_t e) {
    const std::size_t width = width_of(array);
    std::vector<double> values(count * width);
    for (std::size_t c = 0; c < array.components.size(); ++c) {
      const std::vector even =
          resample(to_even, mesh.dimension, array.components[c].subspan(e * count, count));
      for (std::size_t i = 0; i < count; ++i) values[i * width + c] = even[i];
    }
    return values;
  };

  const std::size_t cells = mesh.elements.size();
  AppendedData data(cells);
  out << opening("UnstructuredGrid") << "<UnstructuredGrid>\n"
      << fmt::format("<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n", mesh.points.size(),
                     mesh.elements.size());
  out << "<PointData>\n";
  for (const PointArray& array : arrays) {
    out << data.add(attributes("Float64", array.name, width_of(array)),
                    8 * cells * count * width_of(array),
                    [&](std::size_t e) { return values_of(array, e); });
  }
  out << "</PointData>\n<Points>\n";
  out << data.add(
      attributes("Float64", "Points", 3), sizeof(Point) * cells * count,
      [&](std::size_t e) { return resample(to_even, mesh.dimension, mesh.points_of(e)); });
  out << "</Points>\n<Cells>\n";
  out << data.add(attributes("Int32", "connectivity", 1), 4 * cells * count, [&](std::size_t e) {
    std::vector<std::int32_t> shifted = nodes;
    for (std::int32_t& node : shifted) node += static_cast<std::int32_t>(e * count);
    return shifted;
  });
  out << data.add(attributes("Int32", "offsets", 1), 4 * cells, [&](std::size_t e) {
    return std::array{static_cast<std::int32_t>((e + 1) * count)};
  });
  out << data.add(attributes("UInt8", "types", 1), cells, [&](std::size_t) {
    return std::array{mesh.dimension == 3 ? lagrange_hexahedron : lagrange_quadrilateral};
  });
  out << "</Cells>\n</Piece>\n</UnstructuredGrid>\n";
  data.write(out);
  out << "</VTKFile>\n";
}

fs::path piece_of(const fs::path& stem, int rank) { return stem / fmt::format("{}.vtu", rank); }

void write_index(std::ostream& out, const fs::path& stem, std::span<const PointArray> arrays,
                 int pieces) {
  out << opening("PUnstructuredGrid") << "<PUnstructuredGrid GhostLevel=\"0\">\n<PPointData>\n";
  for (const PointArray& array : arrays) {
    out << "<PDataArray " << attributes("Float64", array.name, width_of(array)) << "/>\n";
  }
  out << "</PPointData>\n<PPoints>\n<PDataArray " << attributes("Float64", "Points", 3)
      << "/>\n</PPoints>\n";
  for (int rank = 0; rank < pieces; ++rank) {
    out << "<Piece Source=\"" << xml_escaped(piece_of(stem.filename(), rank).string()) << "\"/>\n";
  }
  out << "</PUnstructuredGrid>\n</VTKFile>\n";
}

void write_image(std::ostream& out, const GridSnapshot& snapshot) {
  const auto& [x, y, z] = snapshot.grid.axes;
  const std::string extent =
      fmt::format("0 {} 0 {} 0 {}", x.points - 1, y.points - 1, z.points - 1);
  out << opening("ImageData")
      << fmt::format("<ImageData WholeExtent=\"{}\" Origin=\"{} {} {}\" Spacing=\"{} {} {}\">\n",
                     extent, x.min, y.min, z.min, x.spacing, y.spacing, z.spacing)
      << fmt::format("<Piece Extent=\"{}\">\n<PointData>\n", extent);
  AppendedData data(snapshot.boxes.size());
  for (const GridField& field : snapshot.fields) {
    out << data.add(attributes("Float64", field.name, field.width()),
                    8 * snapshot.grid.points() * field.width(),
                    [&](std::size_t box) { return field.interleaved(snapshot.boxes[box]); });
  }
  out << "</PointData>\n</Piece>\n</ImageData>\n";
  data.write(out);
  out << "</VTKFile>\n";
}

std::string listing(double time, const std::string& link) {
  return fmt::format(R"(<DataSet timestep="{}" file="{}"/>)", time, link);
}

}  // namespace

fs::path write_vtk(const fs::path& stem, const Mesh& mesh, std::span<const PointArray> arrays,
                   const Communicator& ranks) {
  const bool is_split = ranks.size() > 1;
  fs::path file = stem.string() + (is_split ? ".pvtu" : ".vtu");
  const fs::path piece = is_split ? piece_of(stem, ranks.rank()) : file;
  ranks.together([&] {
    if (ranks.is_root()) fs::create_directories(fs::absolute(piece).parent_path());
  });
  ranks.together(
      [&] { write_atomically(piece, [&](std::ostream& out) { write_piece(out, mesh, arrays); }); });
  ranks.together([&] {
    if (!is_split || !ranks.is_root()) return;
    write_atomically(file,
                     [&](std::ostream& out) { write_index(out, stem, arrays, ranks.size()); });
  });
  return file;
}

fs::path write_vtk(const fs::path& stem, const Mesh& mesh, std::span<const PointArray> arrays,
                   Ledger& ledger) {
  const Communicator& ranks = ledger.ranks();
  std::vector<fs::path> files{stem.string() + (ranks.size() > 1 ? ".pvtu" : ".vtu")};
  for (int rank = 0; ranks.size() > 1 && ranks.is_root() && rank < ranks.size(); ++rank)
    files.push_back(piece_of(stem, rank));
  ledger.claim_all(files);
  return write_vtk(stem, mesh, arrays, ranks);
}

VtkSeries::VtkSeries(Ledger& ledger, const std::string& name)
    : Series(ledger, name,
             {.opening = opening("Collection") + "<Collection>\n",
              .closing = "</Collection>\n</VTKFile>\n",
              .time_attribute = "timestep"}) {}

void VtkSeries::write(double time, const Mesh& mesh, std::span<const PointArray> arrays) {
  add(time, [&](const fs::path& stem) {
    return listing(time, link_to(write_vtk(stem, mesh, arrays, ledger())));
  });
}

void VtkSeries::write(const GridSnapshot& snapshot) {
  add(snapshot.time, [&](const fs::path& stem) {
    const fs::path file = ledger().claim(stem.string() + ".vti");
    ledger().ranks().together(
        [&] { write_atomically(file, [&](std::ostream& out) { write_image(out, snapshot); }); });
    return listing(snapshot.time, link_to(file));
  });
}

}  // namespace weft
