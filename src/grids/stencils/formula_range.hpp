// Samples a formula in position over a grid, to learn what its text does not tell.
#pragma once

#include <limits>

#include "grids/blocks/variable.hpp"

namespace weft::grids {

// Whether a kernel can evaluate it between the points.
bool is_formula(const Scalar& scalar);
// Whether the host can evaluate it from a position and a time alone.
bool can_be_sampled(const Scalar& scalar);

struct Extremes {
  double least = std::numeric_limits<double>::infinity();
  double greatest = -least;
};

// At time 0, from many points, some of them on the faces. What is not a number is left out.
Extremes range_of(const Scalar& scalar, const Grid& grid);

}  // namespace weft::grids
