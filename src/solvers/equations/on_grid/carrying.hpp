// What the first derivatives in an equation carry, and which way.
#pragma once

#include <span>

#include "solvers/equations/on_grid/components.hpp"

namespace weft::equations {

// The most derivatives along the axis that are nested in a formula.
int order_along(const Scalar& formula, int axis);
// Whether a formula has a derivative of a derivative along the axis.
bool is_of_second_order(const Scalar& formula, int axis);

// Whether it upwinds anything along the axis, and so damps the shortest waves.
bool is_upwinded(const Scalar& formula, int axis);

// The coefficient of a field's first derivative in a formula, apart from diffusive fluxes.
Scalar slope_coefficient(const Scalar& formula, int axis, const Scalar& field);

// Gives each upwinded derivative the wind with which it moves its equation's own field, whatever
// the sign and the factors with which it enters.
void follow_the_winds(std::span<Component> components);

}  // namespace weft::equations
