// Finds where an array is not finite.
#pragma once

#include <string>

#include "grids/blocks/block.hpp"

namespace weft::grids {

// Collective. Such as "(0.2, 1.5)": of the points that are not finite, or else of the largest, the
// one nearest their middle. A fault spreads evenly from where it began.
std::string describe_worst_place(const Block& block, const Array& array, const Communicator& ranks);

}  // namespace weft::grids
