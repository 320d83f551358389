#include "formats/paraview/vtk.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <map>
#include <ostream>
#include <ranges>
#include <utility>

#include "base/text.hpp"
#include "formats/files/files.hpp"
#include "formats/paraview/vtk_xml.hpp"
#include "mesh/geometry.hpp"
#include "mesh/lattice.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using vtk::attributes;
using vtk::write_bytes;

// The parts of a Lagrange cell in VTK's order, by dimension. Each lies at one end of an axis, or
// runs along it. Files of version 1.0 have the last two edges of a hexahedron in this order, and
// VTK swaps them as it reads.
constexpr std::array<std::string_view, 4> lagrange_parts{
    "", "000 100 *00", "000 100 110 010 *00 1*0 *10 0*0 **0",
    "000 100 110 010 001 101 111 011 *00 1*0 *10 0*0 *01 1*1 *11 0*1 00* 10* 01* 11* "
    "0** 1** *0* *1* **0 **1 ***"};
constexpr std::array<std::uint8_t, 4> lagrange_types{0, 68, 70, 72};
constexpr const char* global_ids = "vtkGlobalPointIds";

std::vector<int> cell_nodes(int dimension, int order) {
  const auto where = [&](int i) { return i == 0 ? '0' : (i == order ? '1' : '*'); };
  const int count = dimension == 1 ? order + 1 : lattice_size(order + 1, dimension);
  std::vector<int> nodes;
  for (const std::string_view part : words_of(lagrange_parts[dimension])) {
    for (int node = 0; node < count; ++node) {
      if (std::ranges::equal(part, geometry::indices_of_node(node, order), {}, {}, where))
        nodes.push_back(node);
    }
  }
  return nodes;
}

// The arrays, and after them the positions.
class PointColumns {
 public:
  PointColumns(const SharedPoints& points, std::span<const PointArray> arrays)
      : points_(points), arrays_(arrays) {}

  [[nodiscard]] std::size_t positions() const { return arrays_.size(); }
  // ParaView takes only three components for a vector.
  [[nodiscard]] std::size_t width(std::size_t array) const {
    return components(array) == 2 ? 3 : components(array);
  }
  [[nodiscard]] std::string attributes_of(std::size_t array) const {
    return attributes("Float64", array == positions() ? "Points" : arrays_[array].name,
                      width(array));
  }

  // Collective. Point by point, from the elements that `counts` chooses.
  [[nodiscard]] std::vector<double> values(std::size_t array, const auto& counts) const {
    const Mesh& mesh = points_.mesh();
    const std::size_t stride = width(array);
    std::vector<double> all(points_.count() * stride);
    for (std::size_t c = 0; c < components(array); ++c) {
      const std::vector<double> means = points_.means([&](std::size_t element) {
        std::vector<double> own(counts(element) ? mesh.nodes_per_element() : 0);
        for (std::size_t i = element * own.size(); double& value : own)
          value = array == positions() ? mesh.points[i++][c] : arrays_[array].components[c][i++];
        return own;
      });
      const bool is_square =
          array != positions() && arrays_[array].is_square && c % (mesh.dimension + 1) == 0;
      for (std::size_t i = 0; i < means.size(); ++i)
        all[i * stride + c] = is_square ? std::max(means[i], 0.0) : means[i];
    }
    return all;
  }

 private:
  [[nodiscard]] std::size_t components(std::size_t array) const {
    return array == positions() ? points_.mesh().dimension : arrays_[array].components.size();
  }

  const SharedPoints& points_;
  std::span<const PointArray> arrays_;
};

// One rank's cells of the volume or of a boundary.
struct Piece {
  int dimension;
  std::size_t points = 0;
  std::vector<std::int32_t> connectivity;
  std::function<std::vector<double>(std::size_t array)> values;
  std::function<std::int64_t(std::int32_t point)> number_of;
};

void write_piece(std::ostream& out, const Piece& piece, const PointColumns& columns,
                 const SharedPoints& shared) {
  const std::size_t nodes = cell_nodes(piece.dimension, shared.mesh().order).size();
  const std::size_t cells = piece.connectivity.size() / nodes;
  vtk::Document file("UnstructuredGrid");
  const auto add_column = [&](std::size_t array) {
    file.add_array(columns.attributes_of(array), 8 * piece.points * columns.width(array),
                   [&, array](std::ostream& to) { write_bytes(to, piece.values(array)); });
  };
  const auto add_each = [&](const std::string& described, std::size_t count, const auto& value_of) {
    file.add_array(described, count * sizeof(value_of(0)), [=](std::ostream& to) {
      std::vector<decltype(value_of(0))> values(count);
      for (std::int32_t i = 0; i < std::ssize(values); ++i) values[i] = value_of(i);
      write_bytes(to, values);
    });
  };

  const bool is_split = shared.ranks().size() > 1;
  file.add(fmt::format(
      "<UnstructuredGrid>\n<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n<PointData{}>\n",
      piece.points, cells, is_split ? fmt::format(" GlobalIds=\"{}\"", global_ids) : ""));
  for (std::size_t array = 0; array < columns.positions(); ++array) add_column(array);
  if (is_split)
    add_each(attributes("Int64", global_ids) + " IdType=\"1\"", piece.points, piece.number_of);
  file.add("</PointData>\n<Points>\n");
  add_column(columns.positions());
  file.add("</Points>\n<Cells>\n");
  file.add_array(attributes("Int32", "connectivity"), 4 * piece.connectivity.size(),
                 [&](std::ostream& to) { write_bytes(to, piece.connectivity); });
  add_each(attributes("Int32", "offsets"), cells,
           [&](int cell) { return static_cast<std::int32_t>((cell + 1) * nodes); });
  add_each(attributes("UInt8", "types"), cells,
           [&](int /*cell*/) { return lagrange_types[piece.dimension]; });
  file.add("</Cells>\n</Piece>\n</UnstructuredGrid>\n");
  file.write(out);
}

// Collective, and so is `write`. A rank that has no file, or cannot open it, writes to nowhere.
void write_in_step(const std::optional<fs::path>& path, const vtk::Document::Writer& write,
                   const Communicator& ranks) {
  bool has_begun = false;
  bool has_ended = false;
  const auto write_once = [&](std::ostream& out) {
    if (std::exchange(has_begun, true)) return;
    write(out);
    has_ended = true;
  };
  std::exception_ptr failure;
  try {
    if (path) write_atomically(*path, write_once);
  } catch (...) {
    if (has_begun && !has_ended) throw;  // The other ranks wait in an exchange.
    failure = std::current_exception();
  }
  std::ostream nowhere(nullptr);
  write_once(nowhere);
  ranks.together([&] {
    if (failure) std::rethrow_exception(failure);
  });
}

// Collective. meshio cannot open a piece without cells, so those are left out.
std::vector<int> ranks_with_cells(const Mesh& mesh, const Communicator& ranks) {
  return ranks.gather_to_all<int>(std::vector(mesh.elements.empty() ? 0 : 1, ranks.rank()));
}

fs::path piece_of(const fs::path& stem, int rank) { return stem / fmt::format("{}.vtu", rank); }

std::string index_of_pieces(const fs::path& stem, const PointColumns& columns,
                            const std::vector<int>& writers) {
  std::string xml = vtk::opening("PUnstructuredGrid");
  xml += fmt::format("<PUnstructuredGrid GhostLevel=\"0\">\n<PPointData GlobalIds=\"{}\">\n",
                     global_ids);
  for (std::size_t array = 0; array < columns.positions(); ++array)
    xml += fmt::format("<PDataArray {}/>\n", columns.attributes_of(array));
  xml += fmt::format(
      "<PDataArray {} IdType=\"1\"/>\n</PPointData>\n<PPoints>\n<PDataArray {}/>\n</PPoints>\n",
      attributes("Int64", global_ids), columns.attributes_of(columns.positions()));
  for (const int rank : writers)
    xml += fmt::format("<Piece Source=\"{}\"/>\n",
                       xml_escaped(piece_of(stem.filename(), rank).string()));
  return xml + "</PUnstructuredGrid>\n</VTKFile>\n";
}

// The faces of one boundary or surface, with their normals outwards.
struct BoundaryPiece {
  std::vector<std::int32_t> connectivity;
  std::vector<std::int32_t> points;  // Among the SharedPoints.
  std::vector<std::vector<double>> columns;
};

std::map<int, BoundaryPiece> boundary_pieces(const SharedPoints& shared,
                                             const PointColumns& columns) {
  const Mesh& mesh = shared.mesh();
  const auto faces = geometry::nodes_of_faces(mesh);
  const std::vector<int> nodes = cell_nodes(mesh.dimension - 1, mesh.order);
  std::map<int, BoundaryPiece> pieces;
  std::vector<bool> has_face(mesh.elements.size());
  for (std::size_t e = 0; e < mesh.elements.size(); ++e) {
    const MeshElement& element = mesh.elements[e];
    for (int face = 0; face < 2 * mesh.dimension; ++face) {
      const int group = mesh.face_group(element, face);
      if (group == no_boundary) continue;
      has_face[e] = true;
      const int sign = element.boundaries[face] == no_boundary ? element.surfaces[face].sign : 1;
      const bool is_mirrored = sign * geometry::handedness_of_face(face) < 0;
      for (const int node : nodes) {
        const int mirrored = node + mesh.order - 2 * (node % (mesh.order + 1));
        pieces[group].connectivity.push_back(
            shared.at(e, faces[face][is_mirrored ? mirrored : node]));
      }
    }
  }
  for (auto& [connectivity, points, values] : pieces | std::views::values) {
    points = connectivity;
    std::ranges::sort(points);
    points.erase(std::ranges::unique(points).begin(), points.end());
    for (std::int32_t& point : connectivity)
      point = static_cast<std::int32_t>(std::ranges::lower_bound(points, point) - points.begin());
  }
  for (std::size_t array = 0; array <= columns.positions(); ++array) {
    const std::vector all = columns.values(array, [&](std::size_t e) { return has_face[e]; });
    const std::size_t width = columns.width(array);
    for (BoundaryPiece& piece : pieces | std::views::values) {
      std::vector<double>& own = piece.columns.emplace_back();
      for (const std::int32_t point : piece.points)
        std::copy_n(&all[point * width], width, std::back_inserter(own));
    }
  }
  return pieces;
}

// A boundary, and a rank that has some of it.
using Holder = std::array<int, 2>;

fs::path piece_of(const fs::path& stem, const Holder& holder) {
  return stem / fmt::format("{}_{}.vtu", holder[0] + 1, holder[1]);
}

std::string index_of_blocks(const fs::path& stem, const std::vector<std::string>& names,
                            const std::vector<Holder>& holders) {
  std::string xml = vtk::opening("vtkMultiBlockDataSet") + "<vtkMultiBlockDataSet>\n";
  for (int group = 0; group < std::ssize(names); ++group) {
    xml += fmt::format("<Piece index=\"{}\" name=\"{}\">\n", group, xml_escaped(names[group]));
    for (int index = 0; const Holder& holder : holders) {
      if (holder[0] != group) continue;
      xml += fmt::format("<DataSet index=\"{}\" file=\"{}\"/>\n", index++,
                         piece_of(stem.filename(), holder).string());
    }
    xml += "</Piece>\n";
  }
  return xml + "</vtkMultiBlockDataSet>\n</VTKFile>\n";
}

void write_on_root(const fs::path& file, const Communicator& ranks, const auto& make_text) {
  ranks.together([&] {
    if (ranks.is_root()) write_atomically(file, [&](std::ostream& out) { out << make_text(); });
  });
}

void write_image(std::ostream& out, const GridSnapshot& snapshot) {
  const auto& [x, y, z] = snapshot.grid.axes;
  const std::string extent =
      fmt::format("0 {} 0 {} 0 {}", x.points - 1, y.points - 1, z.points - 1);
  vtk::Document file("ImageData");
  file.add(fmt::format("<ImageData WholeExtent=\"{}\" Origin=\"{} {} {}\" Spacing=\"{} {} {}\">\n",
                       extent, x.min, y.min, z.min, x.spacing, y.spacing, z.spacing));
  file.add(fmt::format("<Piece Extent=\"{}\">\n<PointData>\n", extent));
  for (const GridField& field : snapshot.fields) {
    file.add_array(attributes("Float64", field.name, field.width()),
                   8 * snapshot.grid.points() * field.width(), [&](std::ostream& to) {
                     for (const grids::Box& box : snapshot.boxes)
                       write_bytes(to, field.interleaved(box));
                   });
  }
  file.add("</PointData>\n</Piece>\n</ImageData>\n");
  file.write(out);
}

std::string listing(double time, const std::string& link) {
  return fmt::format(R"(<DataSet timestep="{}" file="{}"/>)", time, link);
}

}  // namespace

fs::path write_vtk(const fs::path& stem, const SharedPoints& shared,
                   std::span<const PointArray> arrays) {
  const Mesh& mesh = shared.mesh();
  const Communicator& ranks = shared.ranks();
  const PointColumns columns(shared, arrays);
  Piece piece{
      mesh.dimension,
      shared.count(),
      {},
      [&](std::size_t array) { return columns.values(array, [](std::size_t) { return true; }); },
      [&](std::int32_t point) { return shared.number_of(point); }};
  const std::vector<int> nodes = cell_nodes(mesh.dimension, mesh.order);
  piece.connectivity.reserve(mesh.points.size());
  for (std::size_t element = 0; element < mesh.elements.size(); ++element) {
    for (const int node : nodes) piece.connectivity.push_back(shared.at(element, node));
  }

  const bool is_split = ranks.size() > 1;
  fs::path file = stem.string() + (is_split ? ".pvtu" : ".vtu");
  const fs::path own = is_split ? piece_of(stem, ranks.rank()) : file;
  ranks.together([&] {
    if (ranks.is_root()) fs::create_directories(fs::absolute(own).parent_path());
  });
  write_in_step(
      mesh.elements.empty() ? std::nullopt : std::optional(own),
      [&](std::ostream& out) { write_piece(out, piece, columns, shared); }, ranks);
  const std::vector<int> writers = ranks_with_cells(mesh, ranks);
  if (is_split) write_on_root(file, ranks, [&] { return index_of_pieces(stem, columns, writers); });
  return file;
}

fs::path write_vtk(const fs::path& stem, const SharedPoints& shared,
                   std::span<const PointArray> arrays, Ledger& ledger) {
  const bool is_split = shared.ranks().size() > 1;
  std::vector<fs::path> files{stem.string() + (is_split ? ".pvtu" : ".vtu")};
  for (const int rank : ranks_with_cells(shared.mesh(), shared.ranks())) {
    if (is_split && shared.ranks().is_root()) files.push_back(piece_of(stem, rank));
  }
  ledger.claim_all(files);
  return write_vtk(stem, shared, arrays);
}

VtkSeries::VtkSeries(Ledger& ledger, const std::string& name)
    : Series(ledger, name,
             {.opening = vtk::opening("Collection") + "<Collection>\n",
              .closing = "</Collection>\n</VTKFile>\n",
              .time_attribute = "timestep"}) {}

void VtkSeries::write(double time, const SharedPoints& shared, std::span<const PointArray> arrays) {
  add(time, [&](const fs::path& stem) {
    return listing(time, link_to(write_vtk(stem, shared, arrays, ledger())));
  });
}

void VtkSeries::write_boundaries(double time, const SharedPoints& shared,
                                 std::span<const PointArray> arrays) {
  const Mesh& mesh = shared.mesh();
  const Communicator& ranks = shared.ranks();
  if (mesh.face_group_names().empty()) return;
  const PointColumns columns(shared, arrays);
  const std::map<int, BoundaryPiece> pieces = boundary_pieces(shared, columns);
  std::vector<Holder> own;
  for (const int group : pieces | std::views::keys) own.push_back({group, ranks.rank()});
  const std::vector<Holder> holders = ranks.gather_to_all<Holder>(own);

  add(time, [&](const fs::path& stem) {
    std::vector<fs::path> files{stem.string() + ".vtm"};
    for (const Holder& holder : holders) {
      if (ranks.is_root()) files.push_back(piece_of(stem, holder));
    }
    ledger().claim_all(files);
    ranks.together([&] {
      for (const Holder& holder : own) {
        const BoundaryPiece& faces = pieces.at(holder[0]);
        const Piece piece{
            mesh.dimension - 1, faces.points.size(), faces.connectivity,
            [&](std::size_t array) { return faces.columns[array]; },
            [&](std::int32_t point) { return shared.number_of(faces.points[point]); }};
        write_atomically(piece_of(stem, holder),
                         [&](std::ostream& out) { write_piece(out, piece, columns, shared); });
      }
    });
    write_on_root(files.front(), ranks,
                  [&] { return index_of_blocks(stem, mesh.face_group_names(), holders); });
    return listing(time, link_to(files.front()));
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
