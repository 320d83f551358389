#include "formats/paraview/vtk.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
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
using vtk::Share;
using Sink = vtk::Document::Sink;

// The parts of a Lagrange cell in VTK's order, by dimension. Each lies at one end of an axis, or
// runs along it. Files of version 1.0 have the last two edges of a hexahedron in this order, and
// VTK swaps them as it reads.
constexpr std::array<std::string_view, 4> lagrange_parts{
    "", "000 100 *00", "000 100 110 010 *00 1*0 *10 0*0 **0",
    "000 100 110 010 001 101 111 011 *00 1*0 *10 0*0 *01 1*1 *11 0*1 00* 10* 01* 11* "
    "0** 1** *0* *1* **0 **1 ***"};
constexpr std::array<std::uint8_t, 4> lagrange_types{0, 68, 70, 72};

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
  // Collective. Gives a value for each of a piece's points.
  using Component = std::function<std::vector<double>(std::size_t array, std::size_t component)>;

  PointColumns(const Mesh& mesh, std::span<const PointArray> arrays)
      : mesh_(mesh), arrays_(arrays) {}

  [[nodiscard]] std::size_t positions() const { return arrays_.size(); }
  // ParaView takes only three components for a vector.
  [[nodiscard]] std::size_t width(std::size_t array) const {
    return components(array) == 2 ? 3 : components(array);
  }
  [[nodiscard]] std::string attributes_of(std::size_t array) const {
    return attributes("Float64", array == positions() ? "Points" : arrays_[array].name,
                      width(array));
  }
  [[nodiscard]] bool is_on_faces(std::size_t array) const {
    return array != positions() && arrays_[array].is_on_faces;
  }
  [[nodiscard]] std::span<const double> given(std::size_t array, std::size_t c) const {
    return arrays_[array].components[c];
  }
  [[nodiscard]] double at(std::size_t array, std::size_t c, std::size_t point) const {
    return array == positions() ? mesh_.points[point][c] : given(array, c)[point];
  }

  // Collective. Point by point.
  [[nodiscard]] std::vector<double> interleaved(std::size_t array,
                                                const Component& component) const {
    const std::size_t stride = width(array);
    const std::size_t diagonal = components(array) == 9 ? 4 : (components(array) == 4 ? 3 : 1);
    std::vector<double> all;
    for (std::size_t c = 0; c < components(array); ++c) {
      const std::vector<double> values = component(array, c);
      const bool is_square = array != positions() && arrays_[array].is_square && c % diagonal == 0;
      all.resize(values.size() * stride);
      for (std::size_t i = 0; i < values.size(); ++i)
        all[i * stride + c] = is_square ? std::max(values[i], 0.0) : values[i];
    }
    return all;
  }

 private:
  [[nodiscard]] std::size_t components(std::size_t array) const {
    return array == positions() ? mesh_.dimension : arrays_[array].components.size();
  }

  const Mesh& mesh_;
  std::span<const PointArray> arrays_;
};

// One rank's cells of the volume or of a boundary.
struct Piece {
  int dimension;
  int order;
  std::size_t points = 0;
  std::vector<std::int32_t> connectivity;
  PointColumns::Component component;
  // In the file. Ranks write their points in turn, each leaving out those that a lower rank has.
  std::function<std::int64_t(std::int32_t point)> place_of;
};

Piece volume_piece(const SharedPoints& shared, const PointColumns& columns) {
  const Mesh& mesh = shared.mesh();
  Piece piece{.dimension = mesh.dimension, .order = mesh.order, .points = shared.count()};
  piece.place_of = [&](std::int32_t point) { return shared.number_of(point); };
  piece.component = [&](std::size_t array, std::size_t c) {
    if (columns.is_on_faces(array)) return shared.means_on_faces(columns.given(array, c));
    return shared.means([&](std::size_t element) {
      std::vector<double> own(mesh.nodes_per_element());
      for (std::size_t i = element * own.size(); double& value : own)
        value = columns.at(array, c, i++);
      return own;
    });
  };
  const std::vector<int> nodes = cell_nodes(mesh.dimension, mesh.order);
  piece.connectivity.reserve(mesh.points.size());
  for (std::size_t element = 0; element < mesh.elements.size(); ++element) {
    for (const int node : nodes) piece.connectivity.push_back(shared.at(element, node));
  }
  return piece;
}

// Collective. With its normals outwards. In arrays that are on faces, its values begin at `first`.
Piece face_piece(const FacePoints& faces, const PointColumns& columns, std::size_t first,
                 const Communicator& ranks) {
  const Mesh& mesh = faces.mesh();
  Piece piece{
      .dimension = mesh.dimension - 1, .order = mesh.order, .points = faces.node_numbers().size()};
  piece.place_of = [places = faces.places(ranks)](std::int32_t point) { return places[point]; };
  piece.component = [&, first](std::size_t array, std::size_t c) {
    std::vector<double> values(faces.points().size());
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = columns.at(array, c, columns.is_on_faces(array) ? first + i : faces.points()[i]);
    return faces.means(evenly_on_faces(mesh, values));
  };
  const std::vector<int> nodes = cell_nodes(piece.dimension, mesh.order);
  for (std::size_t face = 0; face < faces.faces().size(); ++face) {
    for (const int node : nodes) piece.connectivity.push_back(faces.node_at(face, node));
  }
  return piece;
}

// Collective.
Share share_of_points(const Piece& piece, const Communicator& ranks) {
  std::int64_t end = 0;
  for (std::int32_t point = 0; std::cmp_less(point, piece.points); ++point)
    end = std::max(end, piece.place_of(point) + 1);
  const std::vector<std::int64_t> ends = ranks.gather_to_all<std::int64_t>({&end, 1});
  const std::int64_t first =
      std::reduce(ends.begin(), ends.begin() + ranks.rank(), std::int64_t{0}, std::ranges::max);
  return {first, std::max(end, first) - first, std::ranges::max(ends)};
}

// Collective.
void write_pieces(const fs::path& path, const Piece& piece, const PointColumns& columns,
                  const Communicator& ranks) {
  const std::int64_t nodes = std::ssize(cell_nodes(piece.dimension, piece.order));
  const Share cells = Share::of(std::ssize(piece.connectivity) / nodes, ranks);
  const Share points = share_of_points(piece, ranks);
  vtk::Document file("UnstructuredGrid");
  const auto add_column = [&](std::size_t array) {
    const auto width = static_cast<std::int64_t>(columns.width(array));
    const Share own = points.times(width);
    file.add_array(columns.attributes_of(array), 8 * own.total,
                   [&, array, width, own](const Sink& sink) {
                     std::vector<double> values = columns.interleaved(array, piece.component);
                     // This rank's own points are in order, so they only close up.
                     for (std::int32_t point = 0; std::cmp_less(point, piece.points); ++point) {
                       const std::int64_t place = piece.place_of(point) - points.first;
                       for (int c = 0; c < width && place >= 0; ++c)
                         values[place * width + c] = values[point * width + c];
                     }
                     sink(8 * own.first, std::as_bytes(std::span(values).first(own.count)));
                   });
  };

  file.add(fmt::format(
      "<UnstructuredGrid>\n<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n<PointData>\n",
      points.total, cells.total));
  for (std::size_t array = 0; array < columns.positions(); ++array) add_column(array);
  file.add("</PointData>\n<Points>\n");
  add_column(columns.positions());
  file.add("</Points>\n<Cells>\n");
  const Share entries = cells.times(nodes);
  file.add_indices("connectivity", entries.total, entries,
                   [&](std::int64_t i) { return piece.place_of(piece.connectivity[i]); });
  file.add_indices("offsets", entries.total, cells,
                   [&](std::int64_t cell) { return (cells.first + cell + 1) * nodes; });
  file.add_each<std::uint8_t>(attributes("UInt8", "types"), cells, [&](std::int64_t /*cell*/) {
    return lagrange_types[piece.dimension];
  });
  file.add("</Cells>\n</Piece>\n</UnstructuredGrid>\n");
  file.write(path, ranks);
}

fs::path file_of_group(const fs::path& stem, std::size_t group) {
  return stem / fmt::format("{}_0.vtu", group + 1);
}

std::string index_of_blocks(const fs::path& stem, const std::vector<std::string>& names,
                            std::span<const std::int64_t> face_counts) {
  std::string xml = vtk::opening("vtkMultiBlockDataSet") + "<vtkMultiBlockDataSet>\n";
  for (std::size_t group = 0; group < names.size(); ++group) {
    xml += fmt::format("<Piece index=\"{}\" name=\"{}\">\n", group, xml_escaped(names[group]));
    if (face_counts[group] > 0) {
      xml += fmt::format("<DataSet index=\"0\" file=\"{}\"/>\n",
                         file_of_group(stem.filename(), group).string());
    }
    xml += "</Piece>\n";
  }
  return xml + "</vtkMultiBlockDataSet>\n</VTKFile>\n";
}

void write_image(const fs::path& path, const GridSnapshot& snapshot, const Communicator& ranks) {
  const auto& [x, y, z] = snapshot.grid.axes;
  const std::string extent =
      fmt::format("0 {} 0 {} 0 {}", x.points - 1, y.points - 1, z.points - 1);
  vtk::Document file("ImageData");
  file.add(fmt::format("<ImageData WholeExtent=\"{}\" Origin=\"{} {} {}\" Spacing=\"{} {} {}\">\n",
                       extent, x.min, y.min, z.min, x.spacing, y.spacing, z.spacing));
  file.add(fmt::format("<Piece Extent=\"{}\">\n<PointData>\n", extent));
  for (const GridField& field : snapshot.fields) {
    file.add_array(attributes("Float64", field.name, field.width()),
                   8 * snapshot.grid.points() * static_cast<int>(field.width()),
                   [&](const Sink& sink) {
                     for (std::int64_t place = 0; const grids::Box& box : snapshot.boxes) {
                       const std::vector<double> values = field.interleaved(box);
                       sink(place, std::as_bytes(std::span(values)));
                       place += 8 * std::ssize(values);
                     }
                   });
  }
  file.add("</PointData>\n</Piece>\n</ImageData>\n");
  file.write(path, ranks);
}

std::string listing(double time, const std::string& link) {
  return fmt::format(R"(<DataSet timestep="{}" file="{}"/>)", time, link);
}

}  // namespace

void write_vtk(const fs::path& file, const SharedPoints& shared,
               std::span<const PointArray> arrays) {
  const PointColumns columns(shared.mesh(), arrays);
  write_pieces(file, volume_piece(shared, columns), columns, shared.ranks());
}

VtkSeries::VtkSeries(Ledger& ledger, const std::string& name)
    : Series(ledger, name,
             {.opening = vtk::opening("Collection") + "<Collection>\n",
              .closing = "</Collection>\n</VTKFile>\n",
              .time_attribute = "timestep"}) {}

void VtkSeries::write(double time, const SharedPoints& shared, std::span<const PointArray> arrays) {
  add(time, [&](const fs::path& stem) {
    const fs::path file = ledger().claim(stem.string() + ".vtu");
    write_vtk(file, shared, arrays);
    return listing(time, link_to(file));
  });
}

void VtkSeries::write(double time, const FacePoints& faces, std::span<const PointArray> arrays) {
  const PointColumns columns(faces.mesh(), arrays);
  add(time, [&](const fs::path& stem) {
    const Communicator& ranks = ledger().ranks();
    const fs::path file = ledger().claim(stem.string() + ".vtu");
    write_pieces(file, face_piece(faces, columns, 0, ranks), columns, ranks);
    return listing(time, link_to(file));
  });
}

void VtkSeries::write_boundaries(double time, const SharedPoints& shared,
                                 std::span<const PointArray> arrays) {
  const Mesh& mesh = shared.mesh();
  const Communicator& ranks = shared.ranks();
  const std::vector<std::string> names = group_names(mesh);
  if (names.empty()) return;
  std::vector<std::vector<GroupFace>> groups(names.size());
  std::vector<std::int64_t> face_counts(names.size());
  for (std::size_t group = 0; group < names.size(); ++group) {
    groups[group] = faces_in(mesh, names[group]);
    face_counts[group] = std::ssize(groups[group]);
  }
  ranks.reduce(face_counts, Combine::sum);

  add(time, [&](const fs::path& stem) {
    std::vector<fs::path> files{stem.string() + ".vtm"};
    for (std::size_t group = 0; group < names.size(); ++group) {
      if (face_counts[group] > 0) files.push_back(file_of_group(stem, group));
    }
    ledger().claim_all(files);
    const PointColumns columns(mesh, arrays);
    std::size_t first = 0;
    for (std::size_t group = 0; group < names.size(); ++group) {
      if (face_counts[group] == 0) continue;
      std::vector<std::int64_t> numbers;
      for (const std::size_t point : points_on(mesh, groups[group]))
        numbers.push_back(shared.number_of(shared.at(point)));
      const FacePoints faces(mesh, groups[group], numbers, ranks);
      write_pieces(file_of_group(stem, group), face_piece(faces, columns, first, ranks), columns,
                   ranks);
      first += numbers.size();
    }
    ledger().on_root(
        [&] { write_atomically(files.front(), index_of_blocks(stem, names, face_counts)); });
    return listing(time, link_to(files.front()));
  });
}

void VtkSeries::write(const GridSnapshot& snapshot) {
  add(snapshot.time, [&](const fs::path& stem) {
    const fs::path file = ledger().claim(stem.string() + ".vti");
    write_image(file, snapshot, ledger().ranks());
    return listing(snapshot.time, link_to(file));
  });
}

}  // namespace weft
