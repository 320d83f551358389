// The Laplacian on a mesh's corners, as a sparse matrix.
#pragma once

#include "coarse/coarse_solver.hpp"
#include "elements/space/space.hpp"

namespace weft {

// `corners` has order 1. The integrals use the geometry and the quadrature of `finer`, on the same
// elements. The `fixed` nodes get no entries.
CoarseProblem corner_laplacian(const Space& corners, const Space& finer,
                               const std::vector<int>& fixed);

}  // namespace weft
