// Writes what nmsh.cpp reads.
#include <fmt/format.h>

#include <charconv>
#include <utility>

#include "formats/files/joint_file.hpp"
#include "formats/nek/nek_element.hpp"
#include "formats/nek/nmsh.hpp"
#include "mesh/face_pairs.hpp"
#include "mesh/geometry.hpp"
#include "mesh/numbering.hpp"

namespace weft {
namespace {

using namespace geometry;
using namespace nek;

constexpr int last_label = 20;  // Neko has no room for more.

// As Neko's own tools give them: a file's tag or a number stays, a box's sides are 1 to 6, and the
// rest follow.
std::vector<int> labels_for(const FileMesh& mesh, const Place& place) {
  constexpr std::array<std::string_view, 6> sides{"xmin", "xmax", "ymin", "ymax", "zmin", "zmax"};
  const std::vector<std::string> names = mesh.face_group_names();
  std::vector<int> labels(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string& name = names[i];
    std::int64_t tag = 0;
    if (mesh.tags.contains(name)) {
      tag = mesh.tags.at(name);
    } else if (const char* end = name.data() + name.size();
               std::from_chars(name.data(), end, tag).ptr != end) {
      continue;
    }
    if (tag < 1 || tag > last_label || std::ranges::count(labels, tag) > 0) {
      throw InputError(
          place,
          fmt::format("the boundary '{}' has the tag {}, but Neko's labels are distinct numbers "
                      "from 1 to {}",
                      name, tag, last_label),
          fmt::format(
              R"(number the groups so in the mesher, as with Gmsh's Physical {}("wall", 1))",
              mesh.dimension == 2 ? "Curve" : "Surface"));
    }
    labels[i] = static_cast<int>(tag);
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    const int side = static_cast<int>(std::ranges::find(sides, names[i]) - sides.begin()) + 1;
    if (labels[i] == 0 && side <= std::ssize(sides) && std::ranges::count(labels, side) == 0)
      labels[i] = side;
  }
  int last = labels.empty() ? 0 : std::ranges::max(labels);
  for (int& label : labels) {
    while (label == 0) {
      last = last % last_label + 1;
      if (std::ranges::count(labels, last) == 0) label = last;
    }
  }
  return labels;
}

Outline outline_of(const Mesh& mesh, std::size_t element) {
  Outline outline;
  for (int corner = 0; corner < 1 << mesh.dimension; ++corner) {
    outline.points[corner] = mesh.points_of(element)[node_at_corner(corner, mesh.order)];
  }
  return outline;
}

struct EdgeShape {
  std::optional<Point> midpoint;  // If it is not straight.
  double radius = 0;              // If it is an arc in the x-y plane.
};

EdgeShape shape_of_edge(const Mesh& mesh, std::size_t element, int edge, double first_node) {
  const std::span<const Point> points = mesh.points_of(element);
  const int from = node_at_corner(edges[edge][0], mesh.order);
  const int to = node_at_corner(edges[edge][1], mesh.order);
  const Point half = 0.5 * (points[to] - points[from]);
  const Point centre = points[from] + half;
  const Point bulge = points[(from + to) / 2] - centre;
  if (length(bulge) <= 1e-9 * length(half)) return {};

  // The node next to the corner tells an arc from a parabola.
  const Point outwards = (1 / length(half)) * Point{half[1], -half[0], 0};
  const double sagitta = dot(bulge, outwards);
  const double radius = (dot(half, half) + sagitta * sagitta) / (2 * sagitta);
  const double angle = std::asin(length(half) / radius);
  const Point on_arc = centre + radius * std::sin(first_node * angle) / length(half) * half +
                       radius * (std::cos(first_node * angle) - std::cos(angle)) * outwards;
  const Point on_parabola = centre + first_node * half + (1 - first_node * first_node) * bulge;
  const Point& node = points[from + (to - from) / mesh.order];
  const bool is_arc = length(node - on_arc) < 0.1 * length(node - on_parabola);
  return {centre + bulge, is_arc ? radius : 0};
}

// For each element, if it has any.
std::vector<std::optional<Curves>> curves_of(const Mesh& mesh, const Communicator& ranks) {
  const double first_node = gauss_lobatto(mesh.order + 1).nodes[1];
  // The last four edges cannot be arcs, and neighbours must agree on an edge.
  bool has_upright_arc = false;
  for (std::size_t element = 0; element < mesh.elements.size(); ++element) {
    for (int edge = 8; edge < edge_count(mesh.dimension); ++edge) {
      has_upright_arc |= shape_of_edge(mesh, element, edge, first_node).radius != 0;
    }
  }
  const bool allows_arcs = !ranks.any(has_upright_arc);

  std::vector<std::optional<Curves>> all(mesh.elements.size());
  for (std::size_t element = 0; element < all.size(); ++element) {
    for (int edge = 0; edge < edge_count(mesh.dimension); ++edge) {
      const auto [midpoint, radius] = shape_of_edge(mesh, element, edge, first_node);
      if (!midpoint) continue;
      std::optional<Curves>& own = all[element];
      Curves& curves = own ? *own : own.emplace();
      const bool is_arc = allows_arcs && radius != 0;
      curves.types[edge] = is_arc ? arc_edge : midpoint_edge;
      std::ranges::copy(is_arc ? Point{radius} : *midpoint, curves.parameters[edge].begin());
    }
  }
  return all;
}

double largest_shift(const Mesh& mesh, const std::vector<std::optional<Curves>>& curves) {
  const Shaper shaper(mesh.dimension, mesh.order);
  double largest = 0;
  for (std::size_t element = 0; element < curves.size(); ++element) {
    const auto written =
        shaper.points(outline_of(mesh, element), curves[element].value_or(Curves{}));
    for (auto other = written.begin(); const Point& point : mesh.points_of(element)) {
      largest = std::max(largest, length(point - *other++));
    }
  }
  return largest;
}

// From 1, element by element.
struct VertexNumbers {
  std::vector<std::int64_t> own;
  std::vector<std::int64_t> merged;  // The lowest of each vertex's periodic images.
};

VertexNumbers number_vertices(const Mesh& mesh, const Communicator& ranks) {
  Mesh corners{mesh.dimension, 1, mesh.total_elements, mesh.boundary_names, mesh.elements};
  // As from Neko's own tools, the sides of an inner wall share their vertices.
  for (MeshElement& element : corners.elements) element.beyond = {};
  const Numbering joined = number_nodes(corners, 1, ranks);
  for (MeshElement& element : corners.elements) element.periodic = {};
  VertexNumbers numbers{number_nodes(corners, 1, ranks).numbers};
  for (std::int64_t& number : numbers.own) ++number;

  Tally<std::int64_t> lowest(std::ranges::min);
  for (auto own = numbers.own.begin(); const std::int64_t node : joined.numbers)
    lowest.add({node}, *own++);
  lowest.combine(ranks);
  for (const std::int64_t node : joined.numbers) numbers.merged.push_back(lowest[{node}]);
  return numbers;
}

std::int32_t narrow(std::int64_t number) { return static_cast<std::int32_t>(number); }

// Neko lists a face's corners around it, and starts along t on the first two faces.
Zone periodic_zone(const Mesh& mesh, const FaceSide& side, const FaceSide& partner,
                   const VertexNumbers& numbers) {
  Zone zone{narrow(side.id + 1), side.face + 1, narrow(partner.id + 1), partner.face + 1, {},
            Zone::periodic};
  const bool starts_along_t = mesh.dimension == 3 && side.face < 2;
  const std::array around = starts_along_t ? std::array{0, 2, 3, 1} : std::array{0, 1, 3, 2};
  for (int k = 0; k < 1 << (mesh.dimension - 1); ++k) {
    const std::size_t first = static_cast<std::size_t>(side.element) << mesh.dimension;
    zone.merged_vertices[k] = narrow(numbers.merged[first + corner_of_face(side.face, around[k])]);
  }
  return zone;
}

std::vector<Zone> zones_of(const Mesh& mesh, const std::vector<int>& labels,
                           const VertexNumbers& numbers, const Communicator& ranks) {
  std::vector<Zone> zones;
  for (const FacePair& pair : pair_faces(mesh, ranks)) {
    for (int k = 0; k < 2; ++k) {
      if (pair[k].rank == ranks.rank() && mesh.elements[pair[k].element].periodic[pair[k].face])
        zones.push_back(periodic_zone(mesh, pair[k], pair[1 - k], numbers));
    }
  }
  for (const MeshElement& element : mesh.elements) {
    for (int face = 0; face < 2 * mesh.dimension; ++face) {
      const int group = mesh.face_group(element, face);
      if (group == no_boundary) continue;
      zones.push_back({narrow(element.id + 1), face + 1, 0, labels[group], {}, Zone::labelled});
    }
  }
  std::ranges::sort(zones, {}, [](const Zone& zone) { return std::pair(zone.element, zone.face); });
  return zones;
}

// This rank's part of one of the file's three blocks.
struct Block {
  std::int64_t records = 0;
  std::vector<std::byte> bytes;

  template <class... Items>
  void append(const Items&... items) {
    (std::ranges::copy(std::as_bytes(std::span(&items, 1)), std::back_inserter(bytes)), ...);
  }
};

}  // namespace

NmshReport write_nmsh(const std::filesystem::path& path, const FileMesh& mesh,
                      const Communicator& ranks) {
  if (!std::in_range<std::int32_t>(mesh.total_elements << mesh.dimension)) {
    throw InputError({.file = path.string()}, "this format cannot number so many elements",
                     "use the mesh as it is");
  }
  const std::vector<std::string> groups = mesh.face_group_names();
  if (std::ssize(groups) > last_label) {
    throw InputError({.file = path.string()},
                     fmt::format("the mesh has {} boundaries, but Neko has only {} labels",
                                 groups.size(), last_label),
                     "join boundaries that take the same condition");
  }
  const std::vector<int> labels = labels_for(mesh, {.file = path.string()});
  const std::vector<std::optional<Curves>> curves = curves_of(mesh, ranks);
  const VertexNumbers numbers = number_vertices(mesh, ranks);

  std::array<Block, 3> blocks;
  auto& [elements, zones, curved] = blocks;
  for (std::size_t element = 0; element < mesh.elements.size(); ++element) {
    const std::int32_t number = narrow(mesh.elements[element].id + 1);
    const Outline outline = outline_of(mesh, element);
    elements.records += 1;
    elements.append(number);
    for (const int corner : std::span(file_corner).first(1 << mesh.dimension)) {
      elements.append(narrow(numbers.own[(element << mesh.dimension) + corner]),
                      outline.points[corner]);
    }
    if (const std::optional<Curves>& own = curves[element]) {
      curved.records += 1;
      curved.append(number, *own);
    }
  }
  for (const Zone& zone : zones_of(mesh, labels, numbers, ranks)) {
    zones.records += 1;
    zones.append(zone);
  }

  JointFile file(path, ranks);
  std::int64_t place = 0;
  for (const Block& block : blocks) {
    Block heading;
    heading.append(narrow(ranks.sum(block.records)));
    if (place == 0) heading.append(narrow(mesh.dimension));
    if (ranks.is_root()) file.write(place, heading.bytes);
    place += std::ssize(heading.bytes);
    file.write(place + ranks.sum_before(std::ssize(block.bytes)), block.bytes);
    place += ranks.sum(std::ssize(block.bytes));
  }
  file.commit();
  return {labels, ranks.max(largest_shift(mesh, curves))};
}

}  // namespace weft
