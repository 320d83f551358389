// What the host can learn of a system by itself, from samples spread over the grid and the run.
#pragma once

#include <span>
#include <vector>

#include "solvers/equations/system.hpp"

namespace weft::equations {

// The parts of the rates and conditions that follow time alone, and not the solution.
std::vector<expression::Scalar> forcings_of(const System& system,
                                            std::span<const expression::Scalar> rates);
// The highest angular frequency with which any of them varies up to this time, jumps aside.
double highest_frequency(std::span<const expression::Scalar> forcings, const grids::Grid& grid,
                         double until);

// Roughly, and never above the true maxima at time zero. They are all zero if they depend on an
// initial value that comes from a file.
std::vector<double> initial_maxima(std::span<const expression::Scalar> scalars,
                                   const System& system);

}  // namespace weft::equations
