// Chooses how each condition is imposed: by setting the boundary point, or through the fluxes.
//
// Through the fluxes, the boundary point follows its equation. That conserves what the equations
// do, and adds no energy, so it is the rule for gradients. A value is set, unless that would
// disturb more than the waves that come in.
#pragma once

#include <span>

#include "solvers/equations/on_grid/components.hpp"

namespace weft::equations {

// Sets the components' `impositions`. Refuses an equation that is singular where no condition
// takes its place.
void choose_impositions(const grids::Grid& grid, std::span<Component> components);

// Where a gradient that uses its own field pins that as firmly as a value would. Through the flux
// it would then cut the step severalfold.
Scalar is_stiff(const Scalar& gradient, const Scalar& field, double spacing);

}  // namespace weft::equations
