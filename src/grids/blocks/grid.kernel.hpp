// What kernels and the host both know of a rank's part of a grid.
#pragma once

#include "kernel/language.hpp"

namespace weft::kernel {

// The points from `low` up to but not including `high`. An axis that the grid lacks has one point.
struct GridBox {
  int low[3];
  int high[3];

  [[nodiscard]] WEFT_FUNCTION constexpr int size(int axis) const { return high[axis] - low[axis]; }
  [[nodiscard]] WEFT_FUNCTION constexpr bool is_empty() const {
    return size(0) <= 0 || size(1) <= 0 || size(2) <= 0;
  }
  [[nodiscard]] WEFT_FUNCTION constexpr Index count() const {
    return is_empty() ? 0 : Index{size(0)} * size(1) * size(2);
  }
};

// Each row of an array starts a cache line, and is padded to a whole number of them.
inline constexpr int line_points = 8;

// What a table of weights next to a boundary is for.
enum ClosureKind : unsigned char {
  of_first,
  of_second,
  of_upwind,   // Its central part,
  of_damping,  // and what biases that.
  of_diffusion,
  of_face,
  of_axis,
  of_ripple,
  of_ripple_adjoint,
  of_integral,
  closure_kinds,
};

}  // namespace weft::kernel
