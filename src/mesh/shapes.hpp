// The shapes of the cells that mesh files list, and where their nodes lie.
//
// Corners and faces of quadrilaterals and hexahedra are numbered as those of a MeshElement.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "mesh/mesh.hpp"

namespace weft {

enum class CellShape : std::uint8_t {
  point,
  line,
  triangle,
  quadrilateral,
  tetrahedron,
  prism,
  pyramid,
  hexahedron
};

// Steps along the edges that leave a cell's first corner. A prism's third leads to its other
// triangle.
using LatticePlace = std::array<int, 3>;

// A set of a cell's corners, with a bit for each.
using CornerSet = unsigned;

struct ShapeTable {
  std::string_view plural;
  int dimension = 0;
  std::vector<LatticePlace> corners;
  std::vector<CornerSet> faces;
};

const ShapeTable& table_of(CellShape shape);

inline bool is_cube(CellShape shape) {
  return shape == CellShape::quadrilateral || shape == CellShape::hexahedron;
}

// The nodes are evenly spaced, `order` steps to an edge. They fill the cell, or else its edges.
struct CellType {
  CellShape shape = CellShape::point;
  int order = 1;
  std::vector<LatticePlace> places;  // Of each node, in the file's order.

  bool operator==(const CellType&) const = default;
};

// With corners alone, in the order that all formats share: round a face, and then the rest.
CellType linear_type(CellShape shape);

// The corners are followed by nodes that each lie midway between some of them, counted from 0 in
// that order.
CellType quadratic_type(CellShape shape, std::span<const std::vector<int>> middles);

// Which node lies at each corner.
std::vector<int> corner_nodes(const CellType& type);

// What each node adds to the position of a point, whose coordinates run from 0 to 1 along the axes
// of the lattice. Not for pyramids.
std::vector<double> node_weights(const CellType& type, const Point& at);

}  // namespace weft
