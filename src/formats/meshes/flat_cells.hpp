// Mends the tetrahedra that have two faces on one smooth boundary. Meshers leave a few, and once
// the faces are curved they meet at a straight angle, which no moving of other nodes can mend.
#pragma once

#include "formats/meshes/cell_mesh.hpp"

namespace weft {

// Collective. Halves the inner edge of each, with all the cells round it, and draws its middle away
// from the boundary. The cells have their nodes' points. Returns how many edges were halved; one
// that touches a prism, a boundary or another region is not.
std::int64_t halve_flat_cells(CellMesh& cells, const Communicator& ranks);

}  // namespace weft
