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
  for (int i = 0; i < 3; ++i) betas[i] = betas[i] * scale + 1e-40;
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

// So many points along the axis, or at the boundary if that comes first.
template <int Axis, class S>
WEFT_FUNCTION typename S::T clamped(const S& site, auto f, int by) {
  using T = typename S::T;
  if constexpr (S::template may_meet_edge<Axis>) {
    const int to_end = (by < 0 ? 0 : site.shape.points[Axis] - 1) - site.index[Axis];
    if constexpr (Axis == 0 && S::width > 1) {
      const T values = spread<T>(f(site.template moved<0>(by)));
      if (by < 0 ? by >= to_end : by + S::width - 1 <= to_end) return values;
      const auto past = (site.indices(0) + by - (site.index[0] + to_end)) * (by < 0 ? -1 : 1);
      return choose(is_less(0.0, past), f(site.template moved<0, 1>(to_end)), values);
    } else if (by < 0 ? by < to_end : by > to_end) {
      by = to_end;
    }
  }
  return spread<T>(f(site.template moved<Axis>(by)));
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
    along[i] = choose(is_backward, clamped<Axis>(site, f, r - i), clamped<Axis>(site, f, i - r));
  }
  const auto face = [&](int i) {
    if constexpr (r == 2) {
      return minmod(along[i], along[i + 1], along[i + 2]);
    } else {
      return weno5(along + i, T{});
    }
  };
  const double scale = site.shape.inverse_spacing[Axis];
  return choose(is_backward, -scale, scale) * (face(1) - face(0));
}

// Puts the values of Number terms into an array, after skipping some.
template <int Skipped, int Number, class T>
WEFT_FUNCTION void gather(T* values, auto value_of, auto term, auto... later) {
  if constexpr (Skipped > 0) {
    gather<Skipped - 1, Number>(values, value_of, later...);
  } else {
    *values = value_of(term);
    if constexpr (Number > 1) gather<0, Number - 1>(values + 1, value_of, later...);
  }
}

// The first row of the projector onto the fastest wave in a direction, from a flux's Jacobian A.
// Where its speeds are u - c, u + c and otherwise u, as in a gas, in shallow water or in any pair
// of laws, that is B (B ± c) / 2c², with B = A - u. Elsewhere it parts the waves less cleanly,
// which costs no accuracy. It is zero where no wave stands out.
template <int N, class T>
WEFT_FUNCTION Array<T, N> fastest_wave(T* jacobian, T signed_speed) {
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
  WEFT_UNROLL
  for (int j = 0; j < N; ++j) {
    row[j] = c_squared > 1e-6 * signed_speed * signed_speed ? (row[j] + c * b(0, j)) * scale : T{};
  }
  return row;
}

// Twice the part of the first of N laws' fluxes that leaves the point `from` in a direction, at the
// face beyond it. That part is (flux + speed × quantity) / 2, after Lax and Friedrichs.
template <int Axis, int N, class S, class T>
WEFT_FUNCTION T outflow(const S& site, int from, int direction, T signed_speed, auto... terms) {
  constexpr int r = S::accuracy == 2 ? 1 : 2;
  const auto at = [&](int i) {
    return [&site, by = from + (i - r) * direction](auto f) { return clamped<Axis>(site, f, by); };
  };
  [[maybe_unused]] Array<T, N> projector{};
  if constexpr (N > 1) {
    T jacobian[N * N];
    gather<2 * N, N * N>(jacobian, at(r), terms...);
    projector = fastest_wave<N>(jacobian, signed_speed);
  }

  T fluxes[2 * r + 1];
  T carried[2 * r + 1];
  [[maybe_unused]] T fastest[2 * r + 1]{};
  T rest[2 * r + 1];
  WEFT_UNROLL
  for (int i = 0; i <= 2 * r; ++i) {
    T laws[2 * N];
    gather<0, 2 * N>(laws, at(i), terms...);
    fluxes[i] = laws[0];
    carried[i] = signed_speed * laws[1];
    rest[i] = fluxes[i] + carried[i];
    if constexpr (N > 1) {
      WEFT_UNROLL
      for (int j = 0; j < N; ++j)
        fastest[i] += projector[j] * (laws[2 * j] + signed_speed * laws[2 * j + 1]);
      rest[i] -= fastest[i];
    }
  }
  if constexpr (r == 1) {
    return minmod(rest[0], rest[1], rest[2]);
  } else {
    // A part in which flux and quantity all but cancel looks rough even in a smooth flow.
    T calm = spread<T>(__builtin_inf());
    WEFT_UNROLL
    for (int i = 0; i < 2 * r; ++i) {
      const T flux = fluxes[i + 1] - fluxes[i];
      const T quantity = carried[i + 1] - carried[i];
      const T step = 3e-3 * (flux * flux + quantity * quantity);
      calm = step < calm ? step : calm;
    }
    return N == 1 ? weno5(rest, calm) : weno5(rest, calm) + weno5(fastest, calm);
  }
}

WEFT_FUNCTION constexpr int whole_root(int number) {
  int root = 1;
  while ((root + 1) * (root + 1) <= number) ++root;
  return root;
}

// Of `limited_div`. For N coupled laws, `more` has the flux and the quantity of each other one, and
// then their Jacobian by rows. It always ends with the wind, whose sign is that of the splitting.
template <int Axis, class S>
WEFT_FUNCTION auto limited(const S& site, auto flux, auto quantity, auto speed, auto... more) {
  using T = typename S::T;
  constexpr int laws = whole_root(sizeof...(more) + 3) - 1;
  T wind;
  gather<sizeof...(more) - 1, 1>(&wind, [&](auto f) { return spread<T>(f(site)); }, more...);

  T below{};
  T above{};
  const auto add_part = [&](int part) {
    const int side = part < 2 ? -1 : 1;
    const int direction = part % 2 == 0 ? -1 : 1;
    const T fastest = max(abs(spread<T>(speed(site))), abs(clamped<Axis>(site, speed, side)));
    const T half = 0.5 * outflow<Axis, laws>(site, (side - direction) / 2, direction,
                                             (wind < 0 ? -fastest : fastest) * direction, flux,
                                             quantity, more...);
    below += side < 0 ? half : T{};
    above += side < 0 ? T{} : half;
  };
  if constexpr (laws == 1) {
    WEFT_UNROLL
    for (int part = 0; part < 4; ++part) add_part(part);
  } else {
    WEFT_ROLLED  // Four copies would take too long to compile.
        for (int part = 0; part < 4; ++part) add_part(part);
  }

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
