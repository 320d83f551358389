#include "formats/meshes/gmsh_types.hpp"

#include <algorithm>

namespace weft {
namespace {

struct Family {
  CellShape shape;
  // The types' numbers, from order 1 up.
  std::array<int, 10> complete;
  std::array<int, 10> edges_only;
  int orders_less = 0;  // Of the like shape that its inner nodes make.
  std::vector<std::array<int, 2>> edges;
  std::vector<std::vector<int>> faces;
};

const std::array<Family, 8>& gmsh_families() {
  using enum CellShape;
  // clang-format off
  static const std::array<Family, 8> families{{
      {point, {15}, {}},
      {line, {1, 8, 26, 27, 28, 62, 63, 64, 65, 66}, {}, 0, {{0, 1}}},
      {triangle, {2, 9, 21, 23, 25, 42, 43, 44, 45, 46}, {2, 9, 20, 22, 24, 52, 53, 54, 55, 56}, 3,
       {{0, 1}, {1, 2}, {2, 0}}},
      {quadrilateral, {3, 10, 36, 37, 38, 47, 48, 49, 50, 51},
       {3, 16, 39, 40, 41, 57, 58, 59, 60, 61}, 2,
       {{0, 1}, {1, 2}, {2, 3}, {3, 0}}},
      {tetrahedron, {4, 11, 29, 30, 31, 71, 72, 73, 74, 75},
       {4, 11, 137, 32, 33, 79, 80, 81, 82, 83}, 4,
       {{0, 1}, {1, 2}, {2, 0}, {3, 0}, {3, 2}, {3, 1}},
       {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {3, 1, 2}}},
      {prism, {6, 13, 90, 91, 106, 107, 108, 109, 110},
       {6, 18, 111, 112, 113, 114, 115, 116, 117}, 0,
       {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 4}, {2, 5}, {3, 4}, {3, 5}, {4, 5}},
       {{0, 2, 1}, {3, 4, 5}, {0, 1, 4, 3}, {0, 3, 5, 2}, {1, 2, 5, 4}}},
      {pyramid, {7, 14, 118, 119, 120, 121, 122, 123, 124},
       {7, 19, 125, 126, 127, 128, 129, 130, 131}},
      {hexahedron, {5, 12, 92, 93, 94, 95, 96, 97, 98},
       {5, 17, 99, 100, 101, 102, 103, 104, 105}, 2,
       {{0, 1}, {0, 3}, {0, 4}, {1, 2}, {1, 5}, {2, 3},
        {2, 6}, {3, 7}, {4, 5}, {4, 7}, {5, 6}, {6, 7}},
       {{0, 3, 2, 1}, {0, 1, 5, 4}, {0, 4, 7, 3}, {1, 2, 6, 5}, {2, 3, 7, 6}, {4, 5, 6, 7}}}}};
  // clang-format on
  return families;
}

// Gmsh lists a shape's corners, the insides of its edges, the insides of its faces, and then what
// is left as a smaller shape of the same kind.
class NodeList {
 public:
  using Places = std::vector<LatticePlace>;

  void add_edges(CellShape shape, const Places& corners, int order) {
    if (order < 0) return;
    places.insert(places.end(), corners.begin(), order == 0 ? corners.begin() + 1 : corners.end());
    for (const auto& [from, to] : family(shape).edges) {
      for (int i = 1; i < order; ++i)
        places.push_back(stepped(corners[from], i, corners[from], corners[to], order));
    }
  }

  void add_all(CellShape shape, const Places& corners, int order) {
    add_edges(shape, corners, order);
    if (order < 2) return;
    for (const std::vector<int>& face : family(shape).faces) {
      Places of_face;
      for (const int corner : face) of_face.push_back(corners[corner]);
      add_inside(face.size() == 3 ? CellShape::triangle : CellShape::quadrilateral, of_face, order);
    }
    add_inside(shape, corners, order);
  }

  Places places;

 private:
  static const Family& family(CellShape shape) { return gmsh_families()[static_cast<int>(shape)]; }

  static LatticePlace stepped(LatticePlace place, int steps, const LatticePlace& from,
                              const LatticePlace& to, int order) {
    for (int axis = 0; axis < 3; ++axis) place[axis] += steps * (to[axis] - from[axis]) / order;
    return place;
  }

  void add_inside(CellShape shape, const Places& corners, int order) {
    Places inner = corners;
    for (const auto& [a, b] : family(shape).edges) {
      inner[a] = stepped(inner[a], 1, corners[a], corners[b], order);
      inner[b] = stepped(inner[b], 1, corners[b], corners[a], order);
    }
    if (const int less = family(shape).orders_less; less > 0) add_all(shape, inner, order - less);
    if (shape != CellShape::prism) return;
    // A line stands on each node of a triangle.
    NodeList triangle;
    triangle.add_all(CellShape::triangle, {inner[0], inner[1], inner[2]}, order - 3);
    for (const auto& [i, j, k] : triangle.places)
      add_edges(CellShape::line, {{i, j, k}, {i, j, order - k}}, order - 2);
  }
};

}  // namespace

std::optional<CellType> gmsh_type(int number) {
  if (number <= 0) return std::nullopt;
  for (const Family& family : gmsh_families()) {
    for (const bool is_complete : {true, false}) {
      const auto& numbers = is_complete ? family.complete : family.edges_only;
      const int order = static_cast<int>(std::ranges::find(numbers, number) - numbers.begin()) + 1;
      if (order > std::ssize(numbers)) continue;
      NodeList::Places corners = linear_type(family.shape).places;
      for (LatticePlace& corner : corners) {
        for (int& steps : corner) steps *= order;
      }
      NodeList list;
      (list.*(is_complete ? &NodeList::add_all : &NodeList::add_edges))(family.shape, corners,
                                                                        order);
      return CellType{family.shape, order, std::move(list.places)};
    }
  }
  return std::nullopt;
}

}  // namespace weft
