// Finds the values of the fields at which an expression may change its behaviour.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "expression/scalar.hpp"

namespace weft::expression {

// Whether the operation can make a pulse, a ramp or a pole of an argument that passes by.
bool may_bend_sharply(const Scalar& node);

// Each is zero at such a place, as T - 50 is for exp(-(T - 50)²) and for if(T < 50, 1, 0).
std::vector<Scalar> thresholds_of(std::span<const Scalar> scalars);

// Whether any of them jumps at one.
bool jumps_with_fields(std::span<const Scalar> scalars);

// How far `rate` strays beyond its values at the two ends of a step, on the thresholds that the
// fields cross between them. `before` gives a field as the step began.
Scalar overlooked(const Scalar& rate, const std::function<Scalar(const Scalar& field)>& before);

}  // namespace weft::expression
