// The rates from which the stable step is estimated.
#pragma once

#include <span>
#include <vector>

#include "solvers/equations/on_grid/components.hpp"

namespace weft::equations {

// As GridSystem::rates has them. The components are given as they were typed, with their
// definitions, and with their stencils.
std::vector<Scalar> typed_rates(const grids::Grid& grid, std::span<const Component> typed,
                                std::span<const Component> kept,
                                std::span<const grids::Variable> stepped);

}  // namespace weft::equations
