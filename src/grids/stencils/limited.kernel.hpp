// Differences along one axis that do not oscillate at a jump. Each is the difference of the values
// at two faces, midway between points, and takes those from upwind.
#pragma once

#include "grids/stencils/site.kernel.hpp"

namespace weft::kernel {

// The gentler of two slopes, or none if they differ in sign.
template <class T>
WEFT_FUNCTION T minmod(T a, T b) {
  const T gentler = abs(a) < abs(b) ? a : b;
  return a * b > 0 ? gentler : T{};
}

// Keeps level values from dividing by zero.
inline constexpr double least_calm = 1e-280;

// What a value gains from the middle of five points to the face downwind, from their four steps. It
// is WENO5 with the weights of Borges et al. (2008), which keep the order at an extremum. They
// depend on neither units nor an offset. A squared step far below `calm` counts as smooth.
template <class T>
WEFT_FUNCTION T weno5(T a, T b, T c, T d, T calm) {
  const T before = b * b + calm;
  const T after = c * c + calm;
  T betas[3] = {a * (a - 2.75 * b) + 2.5 * before, before + after - 1.25 * b * c,
                d * (d - 2.75 * c) + 2.5 * after};
  // Brought near 1, their sixth powers neither overflow nor vanish.
  const T scale = 1 / (betas[0] + betas[2]);
  WEFT_UNROLL
  for (T& beta : betas) beta = beta * scale + 1e-30;
  const T tau = (betas[0] - betas[2]) * (betas[0] - betas[2]);
  const T left = betas[0] * betas[0];
  const T middle = betas[1] * betas[1];
  const T right = betas[2] * betas[2];
  // Each is 1 + (τ / β)², times all three β².
  const T all = left * (middle * right);
  const T weights[3] = {all + tau * (middle * right), all + tau * (left * right),
                        all + tau * (left * middle)};
  return (weights[0] * (5.0 / 6 * b - 1.0 / 3 * a) + weights[1] * (b + 2 * c) +
          weights[2] * (2 * c - 0.5 * d)) /
         (weights[0] + 6 * weights[1] + 3 * weights[2]);
}

// The same from two steps or four. Of the TVD limiters, only minmod keeps a system from ringing
// when its components are limited one by one.
template <int Steps, class T>
WEFT_FUNCTION T gain_to_face(const T* steps, [[maybe_unused]] T calm = spread<T>(least_calm)) {
  if constexpr (Steps == 2) {
    return minmod(steps[0], steps[1]) / 2;
  } else {
    return weno5(steps[0], steps[1], steps[2], steps[3], calm);
  }
}

// The values of Number terms, after skipping some.
template <int Skipped, int Number, class S>
WEFT_FUNCTION void evaluate_terms(const S& site, typename S::T* values, auto term, auto... later) {
  if constexpr (Skipped > 0) {
    evaluate_terms<Skipped - 1, Number>(site, values, later...);
  } else {
    *values = spread<typename S::T>(term(site));
    if constexpr (Number > 1) evaluate_terms<0, Number - 1>(site, values + 1, later...);
  }
}

// The same so many points along the axis, or at the boundary if that comes first.
template <int Axis, int Number = 1, int Skipped = 0, class S>
WEFT_FUNCTION auto clamped(const S& site, int by, auto... terms) {
  constexpr bool is_by_lanes = Axis == 0 && S::width > 1;
  const int to_end = (by < 0 ? 0 : site.shape.points[Axis] - 1) - site.index[Axis];
  if (S::template may_meet_edge<Axis> && !is_by_lanes && (by < 0 ? by < to_end : by > to_end))
    by = to_end;
  Array<typename S::T, Number> result;
  evaluate_terms<Skipped, Number>(site.template moved<Axis>(by), result.values, terms...);
  if constexpr (S::template may_meet_edge<Axis> && is_by_lanes) {
    if (by < 0 ? by >= to_end : by + S::width - 1 <= to_end) return result;
    double at_end[Number];
    evaluate_terms<Skipped, Number>(site.template moved<0, 1>(to_end), at_end, terms...);
    const auto past = (site.indices(0) + by - (site.index[0] + to_end)) * (by < 0 ? -1 : 1);
    WEFT_UNROLL
    for (int i = 0; i < Number; ++i) result[i] = choose(is_less(0.0, past), at_end[i], result[i]);
  }
  return result;
}

// Of `limited_advect`.
template <int Axis, class S>
WEFT_FUNCTION auto limited(const S& site, auto f, auto wind) {
  using T = typename S::T;
  constexpr int r = S::accuracy == 2 ? 2 : 3;
  const auto is_backward = is_less(wind(site), 0.0);
  T along[2 * r];  // From r points upwind.
  WEFT_UNROLL
  for (int i = 0; i < 2 * r; ++i) {
    along[i] =
        choose(is_backward, clamped<Axis>(site, r - i, f)[0], clamped<Axis>(site, i - r, f)[0]);
  }
  T steps[2 * r - 1];
  WEFT_UNROLL
  for (int i = 0; i < 2 * r - 1; ++i) steps[i] = along[i + 1] - along[i];
  const double scale = site.shape.inverse_spacing[Axis];
  return choose(is_backward, -scale, scale) *
         (steps[r - 1] + (gain_to_face<2 * r - 2>(steps + 1) - gain_to_face<2 * r - 2>(steps)));
}

}  // namespace weft::kernel
