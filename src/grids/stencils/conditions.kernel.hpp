// Imposes a boundary condition on an array at one point of a face.
#pragma once

#include "grids/stencils/site.kernel.hpp"

namespace weft::kernel {

struct FaceCondition {
  double is_value;
  double is_gradient;
  double amount;
};

// The root of a residual that is not zero at `x`, by the secant method.
WEFT_FUNCTION double root_near(double x, double at_x, auto residual) {
  double step = 1e-4 * (abs(x) + abs(at_x));
  WEFT_ROLLED
  for (int iteration = 0; iteration < 40 && abs(step) > 2e-16 * abs(x); ++iteration) {
    x += step;
    const double next = residual(x);
    if (next == at_x) break;
    step *= next / (at_x - next);
    at_x = next;
  }
  return x;
}

// Degree says how the condition's amount depends on the array itself: not, linearly, or otherwise.
template <int Face, int Degree, class S>
WEFT_FUNCTION void impose(const S& site, int array, auto condition) {
  double* u = site.address(array);
  const FaceCondition wanted = condition(site);
  if (wanted.is_value != 0) {
    *u = wanted.amount;
  } else if (wanted.is_gradient != 0) {
    // The one-sided difference of second or of fourth order, solved for its first point.
    const Index in = (Face % 2 == 0 ? 1 : -1) * site.shape.stride[Face / 2];
    const double level = S::accuracy == 2
                             ? (4 * u[in] - u[2 * in]) / 3
                             : (48 * u[in] - 36 * u[2 * in] + 16 * u[3 * in] - 3 * u[4 * in]) / 25;
    const double lever = site.shape.spacing[Face / 2] * (S::accuracy == 2 ? 2.0 / 3 : 12.0 / 25);
    if constexpr (Degree > 0) {
      const auto residual = [&](double guess) {
        *u = guess;
        return guess - level - lever * condition(site).amount;
      };
      const double at_level = residual(level);
      const double step = abs(level) + abs(at_level);
      if (at_level == 0) return;
      *u = Degree == 1 ? level + at_level * step / (at_level - residual(level + step))
                       : root_near(level, at_level, residual);
    } else {
      *u = level + lever * wanted.amount;
    }
  }
}

}  // namespace weft::kernel
