// Gives the equations their stencils, and takes into them the conditions that act through fluxes.
#pragma once

#include <span>

#include "solvers/equations/system/components.hpp"

namespace weft::equations {

// For each component, its formula, and the conditions that are left to be set at the boundary
// points. The components have their definitions and their impositions.
std::vector<grids::Variable> discretise(const grids::Grid& grid,
                                        std::span<const Component> components);

}  // namespace weft::equations
