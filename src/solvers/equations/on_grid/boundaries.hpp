// Which conditions the derivatives in the equations need on each boundary.
#pragma once

#include <span>

#include "solvers/equations/on_grid/components.hpp"

namespace weft::equations {

// Refuses a case that lacks one, and sets the components' `depths`. `table` is [boundary].
void require_conditions(const input::Value& table, const grids::Grid& grid,
                        std::span<Component> components);

}  // namespace weft::equations
