#include "formats/meshes/cell_mesh.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "mesh/cell_maps.hpp"
#include "mesh/splitting.hpp"

namespace weft {
namespace {

// The cells' nodes, each once.
struct CellNodes {
  std::vector<FileNode> distinct;
  std::vector<int> places;  // Among those, cell by cell.
};

CellNodes fetch_cell_nodes(const CellMesh& cells, std::span<const FileNode> own, const Place& place,
                           const Communicator& ranks) {
  // Splitting and extruding make higher numbers from them.
  constexpr std::int64_t highest_tag = std::int64_t{1} << 40;
  EntityTable tags;
  CellNodes nodes;
  nodes.places.reserve(cells.nodes.size());
  for (const std::int64_t tag : cells.nodes) nodes.places.push_back(tags.insert({tag}));
  nodes.distinct = fetch_nodes(tags.keys(), own, ranks);
  ranks.together([&] {
    for (const auto& [tag, point] : nodes.distinct) {
      if (tag >= 0 && tag <= highest_tag && std::isfinite(geometry::length(point))) continue;
      const bool is_missing = point[0] == geometry::infinity;
      if (is_missing && cells.refuse_missing) cells.refuse_missing(tag);
      throw InputError(place,
                       fmt::format("an element has node {}, which is {}", tag,
                                   is_missing ? "missing" : "out of range"),
                       "the file is cut short or damaged: copy it again, or save it again");
    }
  });
  return nodes;
}

void require_plane(std::span<const FileNode> nodes, const Place& place, const Communicator& ranks) {
  geometry::Bounds bounds;
  for (const FileNode& node : nodes) bounds.include_point(node.point);
  bounds.include_all_ranks(ranks);
  if (bounds.extent()[2] <= 1e-8 * geometry::length(bounds.extent())) return;
  throw InputError(
      place,
      fmt::format("the mesh has only surfaces, but they run from z = {:g} to z = {:g}",
                  bounds.min[2], bounds.max[2]),
      "draw a 2D mesh in a plane of constant z; for a 3D one, mesh the volume and save it too (in "
      "Gmsh, run 'gmsh -3' and put the domain in a Physical Volume)");
}

std::map<CellShape, std::int64_t> count_shapes(const CellMesh& cells, const Communicator& ranks) {
  std::array<std::int64_t, static_cast<int>(CellShape::hexahedron) + 1> counts{};
  for (const int type : cells.type_of) ++counts[static_cast<int>(cells.types[type].shape)];
  ranks.reduce(counts, Combine::sum);
  std::map<CellShape, std::int64_t> shapes;
  for (std::size_t shape = 0; shape < counts.size(); ++shape) {
    if (counts[shape] > 0) shapes[static_cast<CellShape>(shape)] = counts[shape];
  }
  return shapes;
}

void add_points(FileMesh& mesh, const CellMesh& cells, const CellNodes& nodes,
                const Communicator& ranks) {
  const bool is_split = !mesh.split.empty();
  std::vector<CellMap> maps;
  for (const CellType& type : cells.types) {
    maps.emplace_back(type, is_split, mesh.order);
    mesh.geometric_order = std::max(mesh.geometric_order, type.order);
  }
  mesh.geometric_order = ranks.max(mesh.geometric_order);
  mesh.points.reserve(mesh.elements.size() * mesh.nodes_per_element());
  double thinnest = geometry::infinity;
  std::vector<Point> of_cell;
  for (auto place = nodes.places.begin(); const int type : cells.type_of) {
    of_cell.resize(cells.types[type].places.size());
    for (Point& point : of_cell) point = nodes.distinct[*place++].point;
    maps[type].add_points(of_cell, mesh.points);
    if (!is_split) continue;
    if (mesh.geometric_order > 1) maps[type].add_straight_corners(of_cell, mesh.straight);
    thinnest = std::min(thinnest, maps[type].least_height(of_cell));
  }
  if (is_split) mesh.thinnest_cell = ranks.min(thinnest);
}

}  // namespace

void CellMesh::add(const CellType& type, std::span<const std::int64_t> tags, int zone) {
  const auto index = std::ranges::find(types, type) - types.begin();
  if (index == std::ssize(types)) types.push_back(type);
  type_of.push_back(static_cast<int>(index));
  nodes.insert(nodes.end(), tags.begin(), tags.end());
  MeshElement& cell = elements.emplace_back(MeshElement{.zone = zone});
  std::ranges::transform(corner_nodes(type), cell.vertices.begin(),
                         [&](int node) { return tags[node]; });
}

int CellMesh::faces(std::size_t cell) const {
  return static_cast<int>(table_of(shape(cell)).faces.size());
}

Corners CellMesh::corners(std::size_t cell, int face) const {
  Corners corners = no_corners;
  auto next = corners.begin();
  for (CornerSet set = table_of(shape(cell)).faces[face]; set != 0; set &= set - 1)
    *next++ = elements[cell].vertices[std::countr_zero(set)];
  return corners;
}

Corners face_key(Corners corners) {
  std::ranges::sort(corners, std::greater());
  return corners;
}

void name_faces(CellMesh& cells, std::span<const NamedFace> own, const Communicator& ranks) {
  Tally<int> names(
      [](int a, int b) { return a == no_boundary || (b != no_boundary && b < a) ? b : a; });
  std::vector<int> places;
  for (std::size_t cell = 0; cell < cells.elements.size(); ++cell) {
    for (int face = 0; face < cells.faces(cell); ++face) {
      places.push_back(
          names.add(face_key(cells.corners(cell, face)), cells.elements[cell].boundaries[face]));
    }
  }
  for (const NamedFace& face : own) names.add(face_key(face.corners), face.boundary);
  names.combine(ranks);
  auto place = places.begin();
  for (std::size_t cell = 0; cell < cells.elements.size(); ++cell) {
    for (int face = 0; face < cells.faces(cell); ++face)
      cells.elements[cell].boundaries[face] = names.values[*place++];
  }
}

void refuse_pyramids(const Place& place) {
  throw InputError(
      place, "the mesh has pyramids, which cannot be split into good hexahedra",
      "they join quadrilateral faces to tetrahedra, so mesh the surfaces that tetrahedra touch "
      "with "
      "triangles (in Gmsh, do not Recombine them), and let layers of prisms end on a boundary");
}

FileMesh elements_of(CellMesh cells, std::vector<FileNode> own, int order, const Place& place,
                     const Communicator& ranks, const AdmitMesh& admit) {
  cells.order = order;
  number_elements(cells, ranks);
  std::map<CellShape, std::int64_t> split = count_shapes(cells, ranks);
  if (split.contains(CellShape::pyramid)) refuse_pyramids(place);
  if (split.size() == 1 && is_cube(split.begin()->first)) split.clear();
  std::int64_t elements = split.empty() ? cells.total_elements : 0;
  for (const auto& [shape, count] : split) elements += count * std::ssize(table_of(shape).corners);
  if (admit) admit(cells.dimension, elements);

  const CellNodes nodes = fetch_cell_nodes(cells, std::exchange(own, {}), place, ranks);
  if (cells.dimension == 2) require_plane(nodes.distinct, place, ranks);
  if (!split.empty())
    split_cells(cells, [&](std::size_t cell) { return cells.shape(cell); }, ranks);
  FileMesh mesh{std::exchange<Mesh>(cells, {})};
  mesh.split = split;
  add_points(mesh, cells, nodes, ranks);
  return mesh;
}

}  // namespace weft
