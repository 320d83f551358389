#include "formats/meshes/gmsh_types.hpp"

#include <algorithm>

namespace weft {
namespace {

struct Family {
  GmshShape shape;
  int dimension;
  // The types' numbers, from order 1 up.
  std::array<int, 10> complete;
  std::array<int, 10> incomplete;
};

using enum GmshShape;
// clang-format off
constexpr std::array<Family, 8> families{{
    {cube, 0, {15}, {}},
    {cube, 1, {1, 8, 26, 27, 28, 62, 63, 64, 65, 66}, {}},
    {cube, 2, {3, 10, 36, 37, 38, 47, 48, 49, 50, 51},
              {3, 16, 39, 40, 41, 57, 58, 59, 60, 61}},
    {cube, 3, {5, 12, 92, 93, 94, 95, 96, 97, 98},
              {5, 17, 99, 100, 101, 102, 103, 104, 105}},
    {triangle, 2, {2, 9, 21, 23, 25, 42, 43, 44, 45, 46},
                  {2, 9, 20, 22, 24, 52, 53, 54, 55, 56}},
    {tetrahedron, 3, {4, 11, 29, 30, 31, 71, 72, 73, 74, 75},
                     {4, 11, 137, 32, 33, 79, 80, 81, 82, 83}},
    {prism, 3, {6, 13, 90, 91, 106, 107, 108, 109, 110},
               {6, 18, 111, 112, 113, 114, 115, 116, 117}},
    {pyramid, 3, {7, 14, 118, 119, 120, 121, 122, 123, 124},
                 {7, 19, 125, 126, 127, 128, 129, 130, 131}}}};

constexpr std::array<std::array<int, 2>, 12> hexahedron_edges{{
    {0, 1}, {0, 3}, {0, 4}, {1, 2}, {1, 5}, {2, 3}, {2, 6}, {3, 7}, {4, 5}, {4, 7}, {5, 6}, {6, 7}}};
constexpr std::array<std::array<int, 4>, 6> hexahedron_faces{{
    {0, 3, 2, 1}, {0, 1, 5, 4}, {0, 4, 7, 3}, {1, 2, 6, 5}, {2, 3, 7, 6}, {4, 5, 6, 7}}};
// clang-format on

// Gmsh lists a cube's corners, the insides of its edges, the insides of its faces, and then what
// is left as a cube of two orders less. Here `u`, `v` and `w` are steps in the lattice.
void add_quadrilateral(std::vector<int>& places, int origin, int u, int v, int order) {
  for (; order > 0; order -= 2, origin += u + v) {
    const std::array corners{origin, origin + order * u, origin + order * (u + v),
                             origin + order * v};
    const std::array steps{u, v, -u, -v};
    places.insert(places.end(), corners.begin(), corners.end());
    for (int edge = 0; edge < 4; ++edge) {
      for (int i = 1; i < order; ++i) places.push_back(corners[edge] + i * steps[edge]);
    }
  }
  if (order == 0) places.push_back(origin);
}

void add_hexahedron(std::vector<int>& places, int u, int v, int w, int order) {
  const std::array offsets{0, u, u + v, v, w, u + w, u + v + w, v + w};
  int origin = 0;
  for (; order > 0; order -= 2, origin += u + v + w) {
    for (const int offset : offsets) places.push_back(origin + order * offset);
    for (const auto& [from, to] : hexahedron_edges) {
      for (int i = 1; i < order; ++i) {
        places.push_back(origin + (order - i) * offsets[from] + i * offsets[to]);
      }
    }
    for (const auto& face : hexahedron_faces) {
      const int along = offsets[face[1]] - offsets[face[0]];
      const int across = offsets[face[3]] - offsets[face[0]];
      add_quadrilateral(places, origin + order * offsets[face[0]] + along + across, along, across,
                        order - 2);
    }
  }
  if (order == 0) places.push_back(origin);
}

}  // namespace

int GmshType::node_count() const {
  if (shape == triangle) return complete ? (order + 1) * (order + 2) / 2 : 3 * order;
  if (!complete) return dimension == 2 ? 4 * order : 8 + 12 * (order - 1);
  int count = 1;
  for (int axis = 0; axis < dimension; ++axis) count *= order + 1;
  return count;
}

std::optional<GmshType> gmsh_type(int number) {
  if (number <= 0) return std::nullopt;
  for (const Family& family : families) {
    for (const bool complete : {true, false}) {
      const auto& numbers = complete ? family.complete : family.incomplete;
      const auto index = std::ranges::find(numbers, number) - numbers.begin();
      if (index == std::ssize(numbers)) continue;
      return GmshType{family.shape, family.dimension, static_cast<int>(index) + 1, complete};
    }
  }
  return std::nullopt;
}

std::vector<int> gmsh_node_places(const GmshType& type) {
  const int side = type.order + 1;
  std::vector<int> places;
  if (type.dimension == 2) {
    add_quadrilateral(places, 0, 1, side, type.order);
  } else {
    add_hexahedron(places, 1, side, side * side, type.order);
  }
  places.resize(type.node_count());
  return places;
}

}  // namespace weft
