// Joins the triangles of a boundary layer in pairs. Their own pieces would be so skewed that no
// preconditioner could cope with them.
#pragma once

#include "formats/meshes/cell_mesh.hpp"

namespace weft {

// Collective. The cells have their nodes' points. Those of that `order` that are needles become
// quadrilaterals, from the boundaries inwards. Returns the number of pairs.
std::int64_t join_thin_triangles(CellMesh& cells, int order, const Communicator& ranks);

}  // namespace weft
