#include "formats/meshes/cell_mesh.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "formats/meshes/flat_cells.hpp"
#include "formats/meshes/thin_triangles.hpp"
#include "mesh/cell_maps.hpp"
#include "mesh/splitting.hpp"

namespace weft {
namespace {

void fetch_points(CellMesh& cells, std::span<const FileNode> own, const Place& place,
                  const Communicator& ranks) {
  // Splitting and extruding make higher numbers from them.
  constexpr std::int64_t highest_tag = std::int64_t{1} << 40;
  EntityTable tags;
  for (std::int64_t& tag : cells.nodes) tag = tags.insert({tag});
  const std::vector<FileNode> nodes = fetch_nodes(tags.keys(), own, ranks);
  ranks.together([&] {
    for (const auto& [tag, point] : nodes) {
      if (tag >= 0 && tag <= highest_tag && std::isfinite(geometry::length(point))) continue;
      const bool is_missing = point[0] == geometry::infinity;
      if (is_missing && cells.refuse_missing) cells.refuse_missing(tag);
      throw InputError(place,
                       fmt::format("an element has node {}, which is {}", tag,
                                   is_missing ? "missing" : "out of range"),
                       "the file is cut short or damaged: copy it again, or save it again");
    }
  });
  cells.points.reserve(cells.nodes.size());
  for (const std::int64_t index : std::exchange(cells.nodes, {}))
    cells.points.push_back(nodes[index].point);
}

void require_plane(std::span<const Point> points, const Place& place, const Communicator& ranks) {
  geometry::Bounds bounds = geometry::bounds_of(points);
  bounds.include_all_ranks(ranks);
  if (bounds.extent()[2] <= 1e-8 * geometry::length(bounds.extent())) return;
  throw InputError(
      place,
      fmt::format("the mesh has only surfaces, but they run from z = {:g} to z = {:g}",
                  bounds.min[2], bounds.max[2]),
      "draw a 2D mesh in a plane of constant z; for a 3D one, mesh the volume and save it too (in "
      "Gmsh, run 'gmsh -3' and put the domain in a Physical Volume)");
}

// Only a border between different groups is one that the repair must keep.
void merge_like_zones(Mesh& mesh) {
  if (mesh.zones.empty()) return;
  std::map<std::vector<std::string>, int> firsts;
  std::vector<int> first_like(mesh.zones.size());
  for (int zone = 0; zone < std::ssize(mesh.zones); ++zone)
    first_like[zone] = firsts.try_emplace(mesh.zones[zone], zone).first->second;
  for (MeshElement& element : mesh.elements) element.zone = first_like[element.zone];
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

// Gives `visit` the map and the points of each cell.
void for_each_cell(const CellMesh& cells, const std::vector<CellMap>& maps, const auto& visit) {
  for (std::span<const Point> rest = cells.points; const int type : cells.type_of) {
    const std::size_t count = cells.types[type].places.size();
    visit(maps[type], rest.first(count));
    rest = rest.subspan(count);
  }
}

void split_into_elements(FileMesh& mesh, CellMesh& cells, const std::vector<CellMap>& maps,
                         const Communicator& ranks) {
  double thinnest = geometry::infinity;
  for_each_cell(cells, maps, [&](const CellMap& map, std::span<const Point> points) {
    thinnest = std::min(thinnest, map.least_height(points));
  });
  mesh.thinnest_cell = ranks.min(thinnest);
  if (mesh.geometric_order > 1 && mesh.split.contains(CellShape::tetrahedron)) {
    const std::int64_t before = cells.total_elements;
    if (const std::int64_t count = halve_flat_cells(cells, ranks); count > 0) {
      mesh.notes.push_back(
          fmt::format("curves flattened {} tetrahedra; halving an edge of each added {} elements",
                      count, 4 * (cells.total_elements - before)));
    }
  }
  split_cells(cells, [&](std::size_t cell) { return cells.shape(cell); }, ranks);
  if (mesh.geometric_order == 1) return;
  mesh.straight.reserve(cells.elements.size() << cells.dimension);
  for_each_cell(cells, maps, [&](const CellMap& map, std::span<const Point> points) {
    map.add_straight_corners(points, mesh.straight);
  });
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

std::vector<std::size_t> CellMesh::first_points() const {
  std::vector<std::size_t> starts;
  starts.reserve(type_of.size());
  for (std::size_t start = 0; const int type : type_of)
    starts.push_back(std::exchange(start, start + types[type].places.size()));
  return starts;
}

void CellMesh::copy_cell(const CellMesh& from, std::size_t cell, std::size_t first_point) {
  elements.push_back(from.elements[cell]);
  type_of.push_back(from.type_of[cell]);
  std::copy_n(&from.points[first_point], from.types[type_of.back()].places.size(),
              std::back_inserter(points));
}

void CellMesh::take_cells(CellMesh from, const Communicator& ranks) {
  elements = std::move(from.elements);
  type_of = std::move(from.type_of);
  points = std::move(from.points);
  number_elements(*this, ranks);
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
  merge_like_zones(cells);
  std::map<CellShape, std::int64_t> split = count_shapes(cells, ranks);
  if (split.contains(CellShape::pyramid)) refuse_pyramids(place);
  if (split.size() == 1 && is_cube(split.begin()->first)) split.clear();
  std::int64_t elements = split.empty() ? cells.total_elements : 0;
  for (const auto& [shape, count] : split) elements += count * std::ssize(table_of(shape).corners);
  if (admit) admit(cells.dimension, elements);

  fetch_points(cells, std::exchange(own, {}), place, ranks);
  if (cells.dimension == 2) require_plane(cells.points, place, ranks);
  FileMesh mesh;
  mesh.split = split;
  for (const CellType& type : cells.types)
    mesh.geometric_order = std::max(mesh.geometric_order, type.order);
  mesh.geometric_order = ranks.max(mesh.geometric_order);
  if (split.contains(CellShape::triangle)) {
    if (const std::int64_t pairs = join_thin_triangles(cells, mesh.geometric_order, ranks);
        pairs > 0)
      mesh.notes.push_back(fmt::format("{} thin triangles were first joined in pairs", 2 * pairs));
  }
  std::vector<CellMap> maps;
  maps.reserve(cells.types.size());
  for (const CellType& type : cells.types) maps.emplace_back(type, !split.empty(), order);
  if (!split.empty()) split_into_elements(mesh, cells, maps, ranks);

  std::vector<Point> points;
  points.reserve(cells.elements.size() * cells.nodes_per_element());
  for_each_cell(cells, maps, [&](const CellMap& map, std::span<const Point> nodes) {
    map.add_points(nodes, points);
  });
  cells.points = std::move(points);
  static_cast<Mesh&>(mesh) = std::move(static_cast<Mesh&>(cells));
  return mesh;
}

}  // namespace weft
