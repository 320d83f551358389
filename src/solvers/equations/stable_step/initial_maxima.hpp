// What the host can learn of a system by itself, from samples spread over the grid.
#pragma once

#include <span>
#include <vector>

#include "solvers/equations/grid_system.hpp"

namespace weft::equations {

// Roughly, and never above the true maxima at time zero. They are all zero if they depend on an
// initial value that comes from a file.
std::vector<double> initial_maxima(std::span<const expression::Scalar> scalars,
                                   const GridSystem& system);

}  // namespace weft::equations
