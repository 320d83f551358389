// The Bessel functions J and Y of orders 0 and 1, for a target whose library lacks them.
#pragma once

#include "kernel/target.hpp"

namespace weft::kernel::bessel {

constexpr double half_turn = 3.14159265358979323846;

struct LowOrders {
  double j0, j1, y0, y1;
};

// Miller's recurrence comes down from a negligible order, and is scaled by J0 + 2 J2 + 2 J4 + ...
// = 1. Y0 is Neumann's series in the even orders, and Y1 is minus its derivative.
WEFT_FUNCTION LowOrders by_recurrence(double x) {
  constexpr double euler_less_log_two = -0.11593151565841244881;
  double j0 = 1, j1 = x / 2, sum = 1, series = 0, slope = 0;
  if (x > 1e-9) {
    j0 = 1e-300, j1 = sum = 0;
    for (int k = static_cast<int>(0.7 * x) + 14; k > 0; --k) {
      const double weight = (k % 2 == 0 ? 1.0 : -1.0) / k;
      const double odd = 4 * k / x * j0 - j1;
      sum += 2 * j0;
      series += 2 * weight * j0;
      slope += weight * (odd - j1);
      j1 = odd;
      j0 = (4 * k - 2) / x * odd - j0;
    }
    sum += j0;
  }
  j0 /= sum, j1 /= sum;
  const double logarithm = WEFT_LIBRARY(log)(x) + euler_less_log_two;
  return {j0, j1, 2 / half_turn * (logarithm * j0 - series / sum),
          2 / half_turn * ((x > 0 ? logarithm * j1 : 0) - j0 / x + slope / sum)};
}

// Hankel's expansions, in which J + iY is a wave times a series in i / x.
WEFT_FUNCTION LowOrders by_expansion(double x) {
  if (x == __builtin_inf()) return {};
  double real[2]{1, 1}, imaginary[2]{};
  for (int n = 0; n < 2; ++n) {
    double term = 1;
    for (int k = 1; k < 24; k += 2) {
      term *= (4 * n - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
      imaginary[n] += term;
      term *= ((2 * k + 1) * (2 * k + 1) - 4 * n) / (8 * (k + 1) * x);
      real[n] += term;
    }
  }
  const double size = 1 / (WEFT_INSTRUCTION(sqrt)(half_turn) * WEFT_INSTRUCTION(sqrt)(x));
  const double sine = size * WEFT_LIBRARY(sin)(x), cosine = size * WEFT_LIBRARY(cos)(x);
  const double even = sine + cosine, odd = sine - cosine;
  return {real[0] * even - imaginary[0] * odd, real[1] * odd + imaginary[1] * even,
          real[0] * odd + imaginary[0] * even, imaginary[1] * odd - real[1] * even};
}

WEFT_APART inline LowOrders low_orders(double x) {
  const double size = WEFT_INSTRUCTION(fabs)(x);
  const LowOrders at = size < 20 ? by_recurrence(size) : by_expansion(size);
  return x < 0 ? LowOrders{at.j0, -at.j1, __builtin_nan(""), __builtin_nan("")} : at;
}

WEFT_FUNCTION double j0(double x) { return low_orders(x).j0; }
WEFT_FUNCTION double j1(double x) { return low_orders(x).j1; }
WEFT_FUNCTION double y0(double x) { return low_orders(x).y0; }
WEFT_FUNCTION double y1(double x) { return low_orders(x).y1; }

}  // namespace weft::kernel::bessel
