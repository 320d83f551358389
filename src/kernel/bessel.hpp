// Bessel functions of whole order. Every platform's library has J and Y of orders 0 and 1, but not
// every one has the rest.
#pragma once

#include "kernel/language.hpp"

namespace weft::kernel {

namespace bessel {

WEFT_FUNCTION int size_of(double order) { return static_cast<int>(order < 0 ? -order : order); }

// J and Y of an odd order change their sign with it.
WEFT_FUNCTION double sign_of(double order) { return order < 0 && size_of(order) % 2 == 1 ? -1 : 1; }

// From orders 0 and 1 up to n, by f(k + 1) = 2 k f(k) / x + sign f(k - 1). Infinity stays.
WEFT_FUNCTION double raised(double value, double next, int n, double x, double sign) {
  for (int k = 1; k <= n && WEFT_INSTRUCTION(fabs)(value) < __builtin_inf(); ++k) {
    const double after = 2 * k / x * next + sign * value;
    value = next;
    next = after;
  }
  return value;
}

}  // namespace bessel

// The recurrence is stable upwards only to the order |x|. Beyond that, the ratios of successive
// orders come down from one so high that its error has died out.
WEFT_FUNCTION double besselj(double order, double x) {
  const int n = bessel::size_of(order);
  if (n <= 1) return n == 0 ? WEFT_BESSEL(j0)(x) : order * WEFT_BESSEL(j1)(x);
  const int stable = WEFT_INSTRUCTION(fabs)(x) < n ? bessel::size_of(x) : n;
  double value = bessel::raised(WEFT_BESSEL(j0)(x), WEFT_BESSEL(j1)(x), stable, x, -1);
  double ratio = 0;
  for (int k = stable < n ? n + n / 4 + 20 : n; k > stable; --k) {
    ratio = x / (2 * k - x * ratio);
    if (k <= n) value *= ratio;
  }
  return bessel::sign_of(order) * value;
}

WEFT_FUNCTION double bessely(double order, double x) {
  return bessel::sign_of(order) *
         bessel::raised(WEFT_BESSEL(y0)(x), WEFT_BESSEL(y1)(x), bessel::size_of(order), x, -1);
}

// By its power series, in which nothing cancels.
WEFT_FUNCTION double besseli(double order, double x) {
  const int n = bessel::size_of(order);
  double first = 1;
  for (int k = 1; k <= n; ++k) first *= x / (2 * k);
  double term = first;
  double sum = first;
  for (int k = 1; term / sum > 1e-17; ++k) {
    term *= x / (2 * k) * x / (2 * (k + n));
    sum += term;
  }
  return sum;
}

// The integral of exp(-x cosh t) cosh(n t) over t > 0, for n = 0 and 1. The trapezoidal rule
// converges exponentially on it, and reaches round-off with this step.
WEFT_FUNCTION double besselk(double order, double x) {
  if (!(x > 0)) return x == 0 ? __builtin_inf() : __builtin_nan("");
  const double step = 1 / WEFT_INSTRUCTION(sqrt)(24 + 2.5 * x);
  double zeroth = 0.5;
  double first = 0.5;
  double weight = 1;
  for (int k = 1; weight > 1e-19 && step > 0; ++k) {
    const double half = WEFT_LIBRARY(sinh)(0.5 * k * step);
    const double rise = 2 * half * half;  // cosh t - 1
    weight = WEFT_LIBRARY(exp)(-x * rise);
    zeroth += weight;
    first += weight * (1 + rise);
  }
  const double scale = step * WEFT_LIBRARY(exp)(-x);
  return bessel::raised(scale * zeroth, scale * first, bessel::size_of(order), x, 1);
}

}  // namespace weft::kernel
