// Puts definitions in place of defined fields, so that an equation's derivatives can be seen whole.
#pragma once

#include <span>
#include <vector>

#include "solvers/equations/on_grid/components.hpp"

namespace weft::equations {

// The advanced components, and those defined ones that need an array because they have a gradient
// or a flux condition. The values given to the others become part of their formulas.
std::vector<Component> with_definitions(const grids::Grid& grid,
                                        std::span<const Component> components);

}  // namespace weft::equations
