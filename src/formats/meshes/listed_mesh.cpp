#include "formats/meshes/listed_mesh.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <ranges>

namespace weft {
namespace {

template <class T>
void sort_distinct(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

int index_of_name(const std::string& name, std::map<std::string, int>& known,
                  std::vector<std::string>& names) {
  const auto [entry, is_new] = known.try_emplace(name, std::ssize(names));
  if (is_new) names.push_back(name);
  return entry->second;
}

LatticePlace stepped(const LatticePlace& from, int steps, const LatticePlace& along) {
  return {from[0] + steps * along[0], from[1] + steps * along[1], from[2] + steps * along[2]};
}

// Ring by ring, each of which starts next to the face's first corner. The face is `lift` steps up.
void add_inside_of_face(CellType& type, const FileSide& face, int lift = 0) {
  const LatticePlace first = linear_type(type.shape).places[face[0]];
  const auto towards = [&](int corner) {
    return stepped(linear_type(type.shape).places[corner], -1, first);
  };
  const LatticePlace u = towards(face[1]);
  const LatticePlace v = towards(face.back());
  const bool is_triangle = face.size() == 3;
  const std::vector ring = is_triangle ? std::vector{u, stepped(v, -1, u), stepped({}, -1, v)}
                                       : std::vector{u, v, stepped({}, -1, u), stepped({}, -1, v)};
  const int shrink = is_triangle ? 3 : 2;
  LatticePlace at = stepped({0, 0, lift}, type.order, first);
  for (int side = type.order - shrink; side >= 0; side -= shrink) {
    at = stepped(stepped(at, 1, u), 1, v);
    if (side == 0) type.places.push_back(at);
    for (const LatticePlace& along : ring) {
      for (int i = 0; i < side; ++i)
        type.places.push_back(std::exchange(at, stepped(at, 1, along)));
    }
  }
}

}  // namespace

CellType standard_type(CellShape shape, int order, int nodes) {
  struct Parts {
    std::vector<std::array<int, 2>> edges;
    std::vector<FileSide> faces;
  };
  using enum CellShape;
  // clang-format off
  static const std::map<CellShape, Parts> all_parts{
      {triangle, {{{0, 1}, {1, 2}, {2, 0}}, {{0, 1, 2}}}},
      {quadrilateral, {{{0, 1}, {1, 2}, {2, 3}, {3, 0}}, {{0, 1, 2, 3}}}},
      {tetrahedron, {{{0, 1}, {1, 2}, {2, 0}, {0, 3}, {1, 3}, {2, 3}},
                     {{0, 1, 2}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}}}},
      {prism, {{{0, 1}, {1, 2}, {2, 0}, {0, 3}, {1, 4}, {2, 5}, {3, 4}, {4, 5}, {5, 3}},
               {{0, 1, 2}, {0, 1, 4, 3}, {1, 2, 5, 4}, {2, 0, 3, 5}, {3, 4, 5}}}},
      {hexahedron, {{{0, 1}, {1, 2}, {2, 3}, {3, 0}, {0, 4}, {1, 5}, {2, 6}, {3, 7},
                     {4, 5}, {5, 6}, {6, 7}, {7, 4}},
                    {{0, 1, 2, 3}, {0, 1, 5, 4}, {1, 2, 6, 5}, {2, 3, 7, 6}, {3, 0, 4, 7},
                     {4, 5, 6, 7}}}}};
  // clang-format on
  CellType linear = linear_type(shape);
  const auto parts = all_parts.find(shape);
  if (parts == all_parts.end()) return linear;  // The others never become elements.

  CellType type{shape, order};
  for (const LatticePlace& corner : linear.places)
    type.places.push_back(stepped({}, order, corner));
  for (const auto& [from, to] : parts->second.edges) {
    for (int i = 1; i < order; ++i)
      type.places.push_back(
          stepped(stepped({}, order - i, linear.places[from]), i, linear.places[to]));
  }
  const std::size_t on_edges = type.places.size();
  for (const FileSide& face : parts->second.faces) add_inside_of_face(type, face);
  for (int layer = 1; layer < order && (shape == prism || shape == hexahedron); ++layer)
    add_inside_of_face(type, parts->second.faces[0], layer);
  if (shape == tetrahedron && order == 4) type.places.push_back({1, 1, 1});
  if (nodes != std::ssize(type.places)) type.places.resize(on_edges);
  return type;
}

std::span<const std::int64_t> ListedMesh::corners(int cell) const {
  return std::span(cells_.nodes).subspan(starts_[cell], table_of(shape(cell)).corners.size());
}

void ListedMesh::add_cell(const CellType& type, std::span<const std::int64_t> tags) {
  starts_.push_back(cells_.nodes.size());
  cells_.add(type, tags.first(type.places.size()));
}

void ListedMesh::add_region(const std::string& name, std::span<const int> own_cells) {
  const int region = index_of_name(name, regions_, cells_.volume_groups);
  for (const int cell : own_cells) cells_in_regions_.emplace_back(cell, region);
}

void ListedMesh::add_region(const std::string& name, int first_cell, int end_cell) {
  std::vector<int> run(end_cell - first_cell);
  std::iota(run.begin(), run.end(), first_cell);
  add_region(name, run);
}

int ListedMesh::add_boundary(const std::string& name) {
  return index_of_name(name, boundaries_, cells_.boundary_names);
}

void ListedMesh::add_face(std::span<const std::int64_t> corners, int boundary) {
  std::ranges::copy(corners, faces_.emplace_back(no_corners, boundary).corners.begin());
}

void ListedMesh::add_side(int cell, const FileSide& side, int boundary) {
  std::ranges::transform(side, faces_.emplace_back(no_corners, boundary).corners.begin(),
                         [&](int corner) { return corners(cell)[corner]; });
}

const std::vector<std::int64_t>& ListedMesh::all_corners() {
  if (corners_.empty()) {
    for (int cell = 0; cell < cells(); ++cell)
      corners_.insert(corners_.end(), corners(cell).begin(), corners(cell).end());
    sort_distinct(corners_);
    corners_.shrink_to_fit();
  }
  return corners_;
}

void ListedMesh::add_node_set(std::span<const std::int64_t> tags, double size, int boundary) {
  for (const std::int64_t tag : tags) {
    if (std::ranges::binary_search(all_corners(), tag))
      corners_in_sets_.emplace_back(tag, std::ssize(node_sets_));
  }
  node_sets_.push_back({size, boundary});
}

void ListedMesh::add_faces_of_node_sets(const Communicator& ranks) {
  sort_distinct(corners_in_sets_);
  Tally<int> owners(std::plus<>{});
  std::vector<Corners> keys;
  std::vector<std::pair<int, int>> holders;  // A face's place among the keys, and a set.
  for (int cell = 0; cell < cells(); ++cell) {
    for (int face = 0; face < cells_.faces(cell); ++face) {
      const Corners corners = cells_.corners(cell, face);
      int weight = 1;
      for (const int set : std::ranges::equal_range(corners_in_sets_, corners[0], {},
                                                    &std::pair<std::int64_t, int>::first) |
                               std::views::values) {
        const auto is_held = [&](std::int64_t tag) {
          return tag == no_vertex ||
                 std::ranges::binary_search(corners_in_sets_, std::pair(tag, set));
        };
        if (!std::ranges::all_of(corners, is_held)) continue;
        const int place = owners.add(face_key(corners), std::exchange(weight, 0));
        if (place == std::ssize(keys)) keys.push_back(corners);
        holders.emplace_back(place, set);
      }
    }
  }
  owners.combine(ranks);
  std::vector<std::int64_t> outer_faces(cells_.boundary_names.size());
  for (const auto& [face, set] : holders)
    outer_faces[node_sets_[set].boundary] += owners.values[face] == 1 ? 1 : 0;
  ranks.reduce(outer_faces, Combine::sum);

  std::vector<const NodeSet*> smallest(keys.size());
  for (const auto& [face, number] : holders) {
    const NodeSet& set = node_sets_[number];
    if (owners.values[face] > 1 && outer_faces[set.boundary] > 0) continue;
    if (smallest[face] == nullptr || set.size < smallest[face]->size) smallest[face] = &set;
  }
  for (std::size_t face = 0; face < keys.size(); ++face) {
    if (smallest[face] != nullptr) faces_.push_back({keys[face], smallest[face]->boundary});
  }
}

void ListedMesh::mark_regions(const Communicator& ranks) {
  sort_distinct(cells_in_regions_);
  const auto for_each_cell = [&](const auto& take) {
    std::vector<int> regions;
    auto next = cells_in_regions_.begin();
    for (int cell = 0; cell < cells(); ++cell, regions.clear()) {
      for (; next != cells_in_regions_.end() && next->first == cell; ++next)
        regions.push_back(next->second);
      take(cell, regions);
    }
  };
  std::map<std::vector<int>, int> zones;
  std::vector<int> own;  // Each zone's regions, and then -1.
  for_each_cell([&](int /*cell*/, const std::vector<int>& regions) {
    if (!zones.try_emplace(regions).second) return;
    own.insert(own.end(), regions.begin(), regions.end());
    own.push_back(-1);
  });
  for (std::vector<int> regions; const int region : ranks.gather_to_all<int>(own)) {
    if (region >= 0) {
      regions.push_back(region);
    } else {
      zones.try_emplace(std::exchange(regions, {}));
    }
  }
  for (auto& [regions, zone] : zones) {
    zone = static_cast<int>(cells_.zones.size());
    std::vector<std::string>& names = cells_.zones.emplace_back();
    for (const int region : regions) names.push_back(cells_.volume_groups[region]);
  }
  for_each_cell([&](int cell, const std::vector<int>& regions) {
    cells_.elements[cell].zone = zones[regions];
  });
}

FileMesh ListedMesh::elements(int order, const Place& place, const Communicator& ranks,
                              const AdmitMesh& admit) && {
  if (!node_sets_.empty()) add_faces_of_node_sets(ranks);
  name_faces(cells_, faces_, ranks);
  mark_regions(ranks);
  CellMesh cells = std::move(cells_);
  std::vector<FileNode> nodes = std::move(nodes_);
  *this = ListedMesh(0);  // The elements need the memory.
  return elements_of(std::move(cells), std::move(nodes), order, place, ranks, admit);
}

}  // namespace weft
