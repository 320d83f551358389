// Finds how fast given expressions oscillate in time.
#pragma once

#include <span>

#include "expression/scalar.hpp"

namespace weft::expression {

// The highest angular frequency of their sines and cosines, as a function of time alone. A wave
// does not count while a switch or a factor of time turns it off, nor if its frequency varies from
// place to place.
Scalar highest_frequency(std::span<const Scalar> scalars);

}  // namespace weft::expression
