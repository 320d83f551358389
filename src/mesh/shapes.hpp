// The shapes of the cells that mesh files list, and where their nodes lie.
//
// Corners and faces of quadrilaterals and hexahedra are numbered as those of a MeshElement.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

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

}  // namespace weft
