// A formula such as the bed -0.01 x need not repeat along a periodic axis. Differences across the
// seam would meet a cliff there, which cancels its slope.
#pragma once

#include "grids/blocks/variable.hpp"

namespace weft::grids {

// Takes the slopes of straight terms, and of those with straight pieces, out of the gradients. All
// else wraps round, and so does any flux.
Scalar with_tilts_apart(const Scalar& formula, const Grid& grid);

}  // namespace weft::grids
