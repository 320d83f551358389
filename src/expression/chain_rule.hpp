// Differentiates one operation, or a scalar with respect to a field.
#pragma once

#include <vector>

#include "expression/scalar.hpp"

namespace weft::expression {

// The slope of f, given the slopes of its arguments.
Scalar chain_rule(const Scalar& f, const std::vector<Scalar>& slopes);

// How f changes with the value of `field` at the same point. Derivatives of it count as fixed.
Scalar sensitivity(const Scalar& f, const Scalar& field);
// The same, and exactly zero if f does not hold it.
Scalar dependence(const Scalar& f, const Scalar& field);

}  // namespace weft::expression
