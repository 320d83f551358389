// Differences along one axis that do not oscillate at a jump.
#pragma once

#include "grids/site.kernel.hpp"

namespace weft::kernel {

// The value between c and d, for a wind that blows from b to d. Of the TVD limiters, only minmod
// keeps a system from ringing when its components are limited one by one.
template <class T>
WEFT_FUNCTION T minmod(T b, T c, T d) {
  const T gentler = abs(c - b) < abs(d - c) ? c - b : d - c;
  return (c - b) * (d - c) > 0 ? c + gentler / 2 : c;
}

// The same by WENO5 (Jiang & Shu 1996). Its ε scales with the values, so that units do not matter.
template <class T>
WEFT_FUNCTION T weno5(T a, T b, T c, T d, T e) {
  const T epsilon = 1e-8 * c * c + 1e-70;
  const auto roughness = [&](T curvature, T slope) {
    const T beta = 13.0 / 12 * curvature * curvature + 0.25 * slope * slope + epsilon;
    return beta * beta;
  };
  const T left = roughness(a - 2 * b + c, a - 4 * b + 3 * c);
  const T middle = roughness(b - 2 * c + d, b - d);
  const T right = roughness(c - 2 * d + e, 3 * c - 4 * d + e);
  const T weights[3] = {middle * right, 6 * left * right, 3 * left * middle};
  return (weights[0] * (2 * a - 7 * b + 11 * c) + weights[1] * (5 * c - b + 2 * d) +
          weights[2] * (2 * c + 5 * d - e)) /
         (6 * (weights[0] + weights[1] + weights[2]));
}

// So many points along the axis, or at the boundary if that comes first.
template <int Axis, class S>
WEFT_FUNCTION typename S::T clamped(const S& site, auto f, int by) {
  if constexpr (S::template may_meet_edge<Axis>) {
    const int to_end = (by < 0 ? 0 : site.shape.points[Axis] - 1) - site.index[Axis];
    if constexpr (Axis == 0 && S::width > 1) {
      const auto values = f(site.template moved<0>(by));
      if (by < 0 ? by >= to_end : by + S::width - 1 <= to_end) return values;
      const auto past = (site.indices(0) + by - (site.index[0] + to_end)) * (by < 0 ? -1 : 1);
      return choose(is_less(0.0, past), f(site.template moved<0, 1>(to_end)), values);
    } else if (by < 0 ? by < to_end : by > to_end) {
      by = to_end;
    }
  }
  return f(site.template moved<Axis>(by));
}

template <int Axis, class S>
WEFT_FUNCTION auto limited(const S& site, auto f, auto wind) {
  constexpr int r = S::accuracy == 2 ? 2 : 3;
  const auto is_backward = is_less(wind(site), 0.0);
  typename S::T along[2 * r];  // From r points upwind.
  WEFT_UNROLL
  for (int i = 0; i < 2 * r; ++i) {
    along[i] = choose(is_backward, clamped<Axis>(site, f, r - i), clamped<Axis>(site, f, i - r));
  }
  const auto face = [&](int i) {
    if constexpr (r == 2) {
      return minmod(along[i], along[i + 1], along[i + 2]);
    } else {
      return weno5(along[i], along[i + 1], along[i + 2], along[i + 3], along[i + 4]);
    }
  };
  const double scale = site.shape.inverse_spacing[Axis];
  return choose(is_backward, -scale, scale) * (face(1) - face(0));
}

}  // namespace weft::kernel
