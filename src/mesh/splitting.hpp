// Splits cells into a quadrilateral or hexahedron at each of their corners.
#pragma once

#include <functional>

#include "mesh/mesh.hpp"
#include "mesh/shapes.hpp"
#include "ranks/communicator.hpp"

namespace weft {

struct CellPiece {
  std::array<CornerSet, 8> corners{};  // Each lies in the middle of these corners of the cell.
  std::array<int, 6> faces{-1, -1, -1, -1, -1, -1};  // The cell's faces on which its own lie.
};

// Those of a cube keep its axes. Not for pyramids, at whose tip four edges meet.
std::vector<CellPiece> pieces_of(CellShape shape);

// Collective. The lowest number that is above all vertices.
std::int64_t first_free_vertex(std::span<const MeshElement> elements, const Communicator& ranks);

// Collective. Numbers the elements in their order, rank by rank, and counts them.
void number_elements(Mesh& mesh, const Communicator& ranks);

// Collective. Replaces cells, in the order of their ids, by their pieces, which keep their zones
// and the marks of their faces. The new vertices do not depend on the ranks. Points are left alone.
void split_cells(Mesh& mesh, const std::function<CellShape(std::size_t)>& shape_of,
                 const Communicator& ranks);

// Collective. Halves each element along each axis, and gives the pieces another order.
void refine(Mesh& mesh, int order, const Communicator& ranks);

}  // namespace weft
