// How fast the terms of rate equations pull on their own unknowns, point by point.
#pragma once

#include <span>

#include "expression/scalar.hpp"

namespace weft::expression {

// In both, d unknowns[i] / dt holds rates[i].

// The fastest that any unknown is damped by itself, or zero.
Scalar damping(std::span<const Scalar> rates, std::span<const Scalar> unknowns);

// A bound, whatever their units, on the frequencies and rates of decay that are left for an
// explicit scheme to follow, once -implicit[i] × unknowns[i] is taken apart.
Scalar stiffness(std::span<const Scalar> rates, std::span<const Scalar> unknowns,
                 std::span<const Scalar> implicit);

}  // namespace weft::expression
