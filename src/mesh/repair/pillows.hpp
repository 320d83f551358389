// Splits the quadrilaterals that a smooth boundary flattens. Where two edges of one lie on it, they
// meet at a straight angle, and no moving of other nodes can mend that.
#pragma once

#include <vector>

#include "mesh/mesh.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// Collective. Each of the `suspects` that has such edges becomes a core with four elements round it
// (Mitchell and Tautges 1995). `straight` has each element's corners without curves, which are
// polynomials of `degree`. Returns whether any was split.
bool pillow(Mesh& mesh, std::vector<Point>& straight, int degree, const std::vector<bool>& suspects,
            const Communicator& ranks);

}  // namespace weft
