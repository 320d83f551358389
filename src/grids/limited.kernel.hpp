// Differences along one axis that do not oscillate at a jump. Each is the difference of the values
// at two faces, midway between points, and takes those from upwind.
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

// The same after v[2], by WENO5 with the weights of Borges et al. (2008), which keep the order at
// an extremum. They depend on neither units nor an offset. A squared difference far below `calm`
// counts as smooth.
template <class T>
WEFT_FUNCTION T weno5(const T* v, T calm) {
  const T a = v[1] - v[0];
  const T b = v[2] - v[1];
  const T c = v[3] - v[2];
  const T d = v[4] - v[3];
  const auto roughness = [&](T curvature, T slope) {
    return 13.0 / 12 * curvature * curvature + 0.25 * slope * slope + calm;
  };
  T betas[3] = {roughness(b - a, 3 * b - a), roughness(c - b, b + c), roughness(d - c, 3 * c - d)};
  // Brought near 1, their sixth powers neither overflow nor vanish.
  const T scale = 1 / (betas[0] + betas[1] + betas[2] + 1e-300);
  WEFT_UNROLL
  for (T& beta : betas) beta = beta * scale + 1e-40;
  const T tau = (betas[0] - betas[2]) * (betas[0] - betas[2]);
  const T left = betas[0] * betas[0];
  const T middle = betas[1] * betas[1];
  const T right = betas[2] * betas[2];
  const T weights[3] = {(left + tau) * middle * right, 6 * left * (middle + tau) * right,
                        3 * left * middle * (right + tau)};
  const T share = 1 / (6 * (weights[0] + weights[1] + weights[2]));
  return v[2] + (weights[0] * share * (5 * b - 2 * a) + weights[1] * share * (b + 2 * c) +
                 weights[2] * share * (4 * c - d));
}

// From R points on each side of v[R].
template <int R, class T>
WEFT_FUNCTION T at_face(const T* v, [[maybe_unused]] T calm = T{}) {
  if constexpr (R == 1) {
    return minmod(v[0], v[1], v[2]);
  } else {
    return weno5(v, calm);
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
  const double scale = site.shape.inverse_spacing[Axis];
  return choose(is_backward, -scale, scale) * (at_face<r - 1>(along + 1) - at_face<r - 1>(along));
}

// The first row of the projector onto the fastest wave in a direction, from a flux's Jacobian A.
// Where its speeds are u - c, u + c and otherwise u, as in a gas, in shallow water or in any pair
// of laws, that is B (B ± c) / 2c², with B = A - u. Elsewhere it parts the waves less cleanly,
// which costs no accuracy. It is zero where no wave stands out, or the Jacobian is not finite.
template <int N, class T>
WEFT_FUNCTION Array<T, N> fastest_wave(Array<T, N * N> jacobian, T signed_speed) {
  const auto b = [&](int i, int j) -> T& { return jacobian[i * N + j]; };
  T trace{};
  WEFT_UNROLL
  for (int i = 0; i < N; ++i) trace += b(i, i);
  WEFT_UNROLL
  for (int i = 0; i < N; ++i) b(i, i) -= trace * (1.0 / N);

  T c_squared{};
  Array<T, N> row{};
  WEFT_UNROLL
  for (int i = 0; i < N; ++i) {
    WEFT_UNROLL
    for (int j = 0; j < N; ++j) {
      c_squared += 0.5 * b(i, j) * b(j, i);
      row[j] += b(0, i) * b(i, j);
    }
  }
  const T c = sign(signed_speed) * sqrt(abs(c_squared));
  const T scale = 0.5 / c_squared;
  const T bound = signed_speed * signed_speed;
  const auto stands_out = (c_squared > 1e-6 * bound) & (c_squared < 1e6 * bound);
  WEFT_UNROLL
  for (int j = 0; j < N; ++j) {
    row[j] = stands_out ? (row[j] + c * b(0, j)) * scale : T{};
  }
  return row;
}

// The first law's flux + speed × quantity, at the face that lies in a direction from the point
// `from`. Each point holds the flux and the quantity of every law, and R on each side are used.
template <int R, int N, class T>
WEFT_FUNCTION T split_flux(const Array<T, 2 * N>* from, int direction, T signed_speed,
                           [[maybe_unused]] const Array<T, N>& projector) {
  const auto at = [&](int i) -> auto& { return from[(i - R) * direction]; };
  T fastest[2 * R + 1]{};
  T rest[2 * R + 1];
  WEFT_UNROLL
  for (int i = 0; i <= 2 * R; ++i) {
    const auto split = [&](int law) { return at(i)[2 * law] + signed_speed * at(i)[2 * law + 1]; };
    if constexpr (N > 1) {
      WEFT_UNROLL
      for (int law = 0; law < N; ++law) fastest[i] += projector[law] * split(law);
    }
    rest[i] = split(0) - fastest[i];
  }

  // A part in which flux and quantity all but cancel looks rough even in a smooth flow.
  T calm = spread<T>(__builtin_inf());
  WEFT_UNROLL
  for (int i = 0; i < 2 * R; ++i) {
    const T flux = at(i + 1)[0] - at(i)[0];
    const T carried = signed_speed * (at(i + 1)[1] - at(i)[1]);
    const T step = flux * flux + carried * carried;
    calm = step < calm ? step : calm;
  }
  const T value = at_face<R>(rest, 3e-3 * calm);
  return N == 1 ? value : value + at_face<R>(fastest, 3e-3 * calm);
}

// Calls work(i) for each i below Number.
template <int Number, bool IsUnrolled>
WEFT_FUNCTION void repeat(auto work) {
  if constexpr (IsUnrolled) {
    WEFT_UNROLL
    for (int i = 0; i < Number; ++i) work(i);
  } else {
    WEFT_ROLLED
    for (int i = 0; i < Number; ++i) work(i);
  }
}

WEFT_FUNCTION constexpr int whole_root(int number) {
  int root = 1;
  while ((root + 1) * (root + 1) <= number) ++root;
  return root;
}

// Of `limited_div`. It splits the flux into (flux ± speed × quantity) / 2, after Lax and
// Friedrichs, with one speed for each face. For N coupled laws, `more` has the flux and the
// quantity of each other one, and then their Jacobian by rows. Its last is the wind, whose sign the
// speed takes.
template <int Axis, class S>
WEFT_FUNCTION auto limited(const S& site, auto flux, auto quantity, auto speed, auto... more) {
  using T = typename S::T;
  constexpr int r = S::accuracy == 2 ? 2 : 3;
  constexpr int n = whole_root(sizeof...(more) + 3) - 1;
  constexpr bool is_unrolled = n == 1;  // A system would take minutes to compile.
  T wind;
  evaluate_terms<sizeof...(more) - 1, 1>(site, &wind, more...);
  Array<T, 2 * n> points[2 * r + 1];
  repeat<2 * r + 1, is_unrolled>(
      [&](int i) { points[i] = clamped<Axis, 2 * n>(site, i - r, flux, quantity, more...); });

  T below{};
  T above{};
  repeat<4, is_unrolled>([&](int part) {
    const int side = part < 2 ? -1 : 1;
    const int direction = part % 2 == 0 ? -1 : 1;
    const int from = (side - direction) / 2;
    const T size = max(abs(spread<T>(speed(site))), abs(clamped<Axis>(site, side, speed)[0]));
    const T signed_speed = (wind < 0 ? -size : size) * direction;
    Array<T, n> projector{};
    if constexpr (n > 1)
      projector =
          fastest_wave<n>(clamped<Axis, n * n, 2 * n - 2>(site, from, more...), signed_speed);
    const T half =
        0.5 * split_flux<r - 1, n>(points + r + from, direction, signed_speed, projector);
    below += side < 0 ? half : T{};
    above += side < 0 ? T{} : half;
  });

  // A boundary point is half a cell, whose outer flux is that at the point itself.
  T change = above - below;
  if constexpr (S::template may_meet_edge<Axis>) {
    const T own = spread<T>(flux(site));
    change = choose(site.on_face(2 * Axis), 2 * (above - own),
                    choose(site.on_face(2 * Axis + 1), 2 * (own - below), change));
  }
  return site.shape.inverse_spacing[Axis] * change;
}

}  // namespace weft::kernel
