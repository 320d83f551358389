// From the equations and conditions as they were typed to the formulas that a grid steps.
#pragma once

#include <span>

#include "solvers/equations/grid_system.hpp"
#include "solvers/equations/on_grid/components.hpp"

namespace weft::equations {

// Sets the system's `advanced`, `defined`, `shown` and `rates`, and what its grid must know of
// them. The components are in the order in which their conditions are imposed.
void assemble(GridSystem& system, std::span<const Component> components);

}  // namespace weft::equations
