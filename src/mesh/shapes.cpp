#include "mesh/shapes.hpp"

#include <algorithm>
#include <utility>

namespace weft {
namespace {

// Each shape is a product of simplices: a prism, for one, of a triangle and a line. These are the
// barycentric coordinates in each of them, which add up to `whole`.
using Barycentric = std::vector<std::vector<double>>;

template <class Coordinates>
Barycentric barycentric(CellShape shape, const Coordinates& at, double whole) {
  const int dimension = table_of(shape).dimension;
  Barycentric factors;
  for (int axis = 0; axis < dimension; ++axis) {
    if (axis == 0 || is_cube(shape) || (shape == CellShape::prism && axis == 2))
      factors.push_back({whole});
    factors.back().push_back(at[axis]);
    factors.back().front() -= at[axis];
  }
  return factors;
}

// The polynomial that is 1 at one place of a full lattice and 0 at the others (Silvester 1969).
double lattice_polynomial(const Barycentric& place, const Barycentric& at, int order) {
  double product = 1;
  for (std::size_t factor = 0; factor < place.size(); ++factor) {
    for (std::size_t k = 0; k < place[factor].size(); ++k) {
      for (int step = 0; step < place[factor][k]; ++step)
        product *= (order * at[factor][k] - step) / (step + 1);
    }
  }
  return product;
}

// How far a point follows when a node on an edge strays from it (Szabó and Babuška 1991). On a cube
// this is the blending of Gordon and Hall.
double edge_blend(const Barycentric& place, const Barycentric& at, int order) {
  double product = 1;
  for (std::size_t factor = 0; factor < place.size(); ++factor) {
    std::vector<std::size_t> ends;
    for (std::size_t k = 0; k < place[factor].size(); ++k) {
      if (place[factor][k] == 0) continue;
      ends.push_back(k);
      product *= order * at[factor][k] / place[factor][k];
    }
    if (ends.size() < 2) continue;
    const double own = place[factor][ends[1]];
    const double along = order * (1 + at[factor][ends[1]] - at[factor][ends[0]]) / 2;
    for (int step = 1; step < order; ++step) {
      if (step != own) product *= (along - step) / (own - step);
    }
  }
  return product;
}

bool fills_its_cell(const CellType& type) {
  std::size_t count = 1;
  for (const std::vector<double>& factor : barycentric(type.shape, Point{}, 1)) {
    for (std::size_t k = 1; k < factor.size(); ++k) count = count * (type.order + k) / k;
  }
  return type.places.size() == count;
}

}  // namespace

const ShapeTable& table_of(CellShape shape) {
  // clang-format off
  static const std::array<ShapeTable, 8> tables{{
      {"points", 0, {{0, 0, 0}}, {}},
      {"lines", 1, {{0, 0, 0}, {1, 0, 0}}, {0b01, 0b10}},
      {"triangles", 2, {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, {0b011, 0b110, 0b101}},
      {"quadrilaterals", 2, {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0}},
       {0b0101, 0b1010, 0b0011, 0b1100}},
      {"tetrahedra", 3, {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
       {0b0111, 0b1011, 0b1101, 0b1110}},
      {"prisms", 3, {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 1}, {0, 1, 1}},
       {0b011011, 0b110110, 0b101101, 0b000111, 0b111000}},
      {"pyramids", 3, {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {0, 0, 1}},
       {0b01111, 0b10011, 0b10110, 0b11100, 0b11001}},
      {"hexahedra", 3, {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0},
                        {0, 0, 1}, {1, 0, 1}, {0, 1, 1}, {1, 1, 1}},
       {0x55, 0xAA, 0x33, 0xCC, 0x0F, 0xF0}}}};
  // clang-format on
  return tables[static_cast<int>(shape)];
}

CellType linear_type(CellShape shape) {
  CellType type{shape, 1, table_of(shape).corners};
  for (std::size_t k = 2; is_cube(shape) && k < type.places.size(); k += 4)
    std::swap(type.places[k], type.places[k + 1]);
  return type;
}

CellType quadratic_type(CellShape shape, std::span<const std::vector<int>> middles) {
  const std::vector<LatticePlace> corners = linear_type(shape).places;
  CellType type{shape, 2};
  for (const auto& [i, j, k] : corners) type.places.push_back({2 * i, 2 * j, 2 * k});
  for (const std::vector<int>& between : middles) {
    LatticePlace& place = type.places.emplace_back();
    for (int axis = 0; axis < 3; ++axis) {
      for (const int corner : between) place[axis] += 2 * corners[corner][axis];
      place[axis] /= static_cast<int>(between.size());
    }
  }
  return type;
}

std::vector<int> corner_nodes(const CellType& type) {
  std::vector<int> nodes;
  for (const auto& [i, j, k] : table_of(type.shape).corners) {
    const LatticePlace place{type.order * i, type.order * j, type.order * k};
    nodes.push_back(static_cast<int>(std::ranges::find(type.places, place) - type.places.begin()));
  }
  return nodes;
}

std::vector<double> node_weights(const CellType& type, const Point& at) {
  const Barycentric point = barycentric(type.shape, at, 1);
  const bool is_full = fills_its_cell(type);
  std::vector<double> weights;
  weights.reserve(type.places.size());
  for (const LatticePlace& place : type.places) {
    weights.push_back((is_full ? lattice_polynomial : edge_blend)(
        barycentric(type.shape, place, type.order), point, type.order));
  }
  if (is_full) return weights;

  // An edge's node adds only how far it is from where the corners would put it.
  const std::vector<int> corners = corner_nodes(type);
  for (std::size_t node = 0; node < weights.size(); ++node) {
    if (std::ranges::count(corners, node) > 0) continue;
    Point place{};
    for (int axis = 0; axis < 3; ++axis) place[axis] = 1.0 * type.places[node][axis] / type.order;
    const Barycentric there = barycentric(type.shape, place, 1);
    for (const int corner : corners) {
      const Barycentric end = barycentric(type.shape, type.places[corner], type.order);
      weights[corner] -= weights[node] * edge_blend(end, there, type.order);
    }
  }
  return weights;
}

}  // namespace weft
