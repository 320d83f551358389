// The two halves of `limited_div`: see grids/stencils/face_fluxes.hpp.
#pragma once

#include "grids/stencils/differences.kernel.hpp"
#include "grids/stencils/limited.kernel.hpp"

namespace weft::kernel {

// One wave. The outer product of its eigenvectors projects onto it.
template <int N, class T>
struct Characteristic {
  Array<T, N> left;
  Array<T, N> right;
  T calm;  // Of its amplitude: see weno5.
};

// The fastest wave in a direction, from a flux's Jacobian A. Where its speeds are u - c, u + c and
// otherwise u, as in a gas, in shallow water or in any pair of laws, the projector is
// B (B ± c) / 2c², with B = A - u. Elsewhere it parts the waves less cleanly, which costs no
// accuracy. It is zero where no wave stands out, or the Jacobian is not finite.
template <int N, class T>
WEFT_FUNCTION Characteristic<N, T> fastest_wave(Array<T, N * N> jacobian, int direction, T speed,
                                                const T* calm) {
  const auto b = [&](int i, int j) -> T& { return jacobian[i * N + j]; };
  const auto sum = [](auto term) {
    T total = term(0);
    WEFT_UNROLL
    for (int i = 1; i < N; ++i) total += term(i);
    return total;
  };
  const T u = sum([&](int i) { return b(i, i); }) * (1.0 / N);
  WEFT_UNROLL
  for (int i = 0; i < N; ++i) b(i, i) -= u;
  const auto square = [&](int i) { return sum([&](int j) { return b(i, j) * b(j, i); }); };
  const T c_squared = 0.5 * sum(square);
  const T c = direction * sqrt(abs(c_squared));

  // The eigenvectors are the projector's row and column through its largest diagonal entry, and
  // come from that row and column of B. Round-off must not decide a tie.
  T pivot{};
  Characteristic<N, T> line{};
  WEFT_UNROLL
  for (int k = 0; k < N; ++k) {
    const T entry = square(k) + c * b(k, k);
    const auto wins = entry > 1.000001 * pivot;
    pivot = wins ? entry : pivot;
    line.calm = wins ? calm[k] : line.calm;
    WEFT_UNROLL
    for (int j = 0; j < N; ++j) {
      line.left[j] = wins ? b(k, j) : line.left[j];
      line.right[j] = wins ? b(j, k) : line.right[j];
    }
  }

  const T scale = 0.5 / (c_squared * pivot);
  const auto stands_out = (c_squared > 1e-6 * speed * speed) & (c_squared < 1e6 * speed * speed);
  Characteristic<N, T> wave;
  WEFT_UNROLL
  for (int j = 0; j < N; ++j) {
    const T row = sum([&](int i) { return line.left[i] * b(i, j); }) + c * line.left[j];
    const T column = sum([&](int i) { return b(j, i) * line.right[i]; }) + c * line.right[j];
    wave.left[j] = stands_out ? row * scale : T{};
    wave.right[j] = stands_out ? column : T{};
  }
  wave.calm = stands_out ? line.calm / (pivot * pivot) + least_calm : spread<T>(least_calm);
  return wave;
}

// Of each law, from each point to the next.
template <int N, int Steps, class T>
struct FluxSteps {
  T flux[N][Steps];
  T carried[N][Steps];  // Speed × quantity.
  // From both, since a part in which they all but cancel looks rough even in a smooth flow.
  T calm[N];
};

// Adds what the part of each flux that travels in a direction gains on its way to the middle face.
// The wave is limited apart from the rest.
template <int Direction, int N, int Steps, class T>
WEFT_FUNCTION void add_gains(Array<T, N>& sums, const FluxSteps<N, Steps, T>& all,
                             [[maybe_unused]] const Characteristic<N, T>& wave) {
  constexpr int used = Steps - 1;
  T steps[N][used];
  T amplitude[used]{};
  WEFT_UNROLL
  for (int law = 0; law < N; ++law) {
    WEFT_UNROLL
    for (int i = 0; i < used; ++i) {
      const int step = Direction > 0 ? i : used - i;
      steps[law][i] = all.carried[law][step] + Direction * all.flux[law][step];
      amplitude[i] += wave.left[law] * steps[law][i];
    }
  }

  [[maybe_unused]] const T of_wave = gain_to_face<used>(amplitude, wave.calm);
  WEFT_UNROLL
  for (int law = 0; law < N; ++law) {
    if constexpr (N > 1) {
      WEFT_UNROLL
      for (int i = 0; i < used; ++i) steps[law][i] -= wave.right[law] * amplitude[i];
      sums[law] += wave.right[law] * of_wave;
    }
    sums[law] += gain_to_face<used>(steps[law], all.calm[law]);
  }
}

// The smaller, which keeps the step of the lighter side stable. One that vanishes does not count.
template <class T>
WEFT_FUNCTION T capacity_between(T a, T b) {
  return a * b > 0 ? (abs(a) < abs(b) ? a : b) : a + b;
}

// Of N laws, between this point and the next. After Lax and Friedrichs, each flux is split into
// (flux ± speed × quantity) / 2, with one speed for the face. The terms are N fluxes, N values, N
// capacities, the speed, and for a system the Jacobian by rows.
template <int Axis, int N, class S>
WEFT_FUNCTION auto face_fluxes(const S& site, auto... terms) {
  using T = typename S::T;
  constexpr int r = S::accuracy == 2 ? 2 : 3;
  Array<T, 2 * N> points[2 * r];
  WEFT_UNROLL
  for (int i = 0; i < 2 * r; ++i) points[i] = clamped<Axis, 2 * N>(site, i + 1 - r, terms...);
  const auto here = clamped<Axis, N + 1, 2 * N>(site, 0, terms...);
  const auto next = clamped<Axis, N + 1, 2 * N>(site, 1, terms...);
  const T speed = max(abs(here[N]), abs(next[N]));

  Array<T, N> sums;  // Of flux + speed × quantity and flux - speed × quantity.
  T capacities[N];
  FluxSteps<N, 2 * r - 1, T> steps;
  WEFT_UNROLL
  for (int law = 0; law < N; ++law) {
    capacities[law] = capacity_between(here[law], next[law]);
    T least{};
    WEFT_UNROLL
    for (int i = 0; i < 2 * r - 1; ++i) {
      const T flux = steps.flux[law][i] = points[i + 1][law] - points[i][law];
      const T carried = steps.carried[law][i] =
          speed * capacities[law] * (points[i + 1][N + law] - points[i][N + law]);
      const T size = flux * flux + carried * carried;
      least = i == 0 ? size : (size < least ? size : least);
    }
    steps.calm[law] = 1e-3 * least + least_calm;
    sums[law] = points[r - 1][law] + points[r][law] - steps.carried[law][r - 1];
  }

  const auto wave_along = [&](int direction) {
    if constexpr (N == 1) {
      return Characteristic<N, T>{};
    } else {
      auto jacobian = clamped<Axis, N * N, 3 * N + 1>(site, direction > 0 ? 0 : 1, terms...);
      WEFT_UNROLL
      for (int row = 0; row < N; ++row) {
        WEFT_UNROLL
        for (int law = 0; law < N; ++law) jacobian[row * N + law] *= 1 / capacities[law];
      }
      return fastest_wave<N>(jacobian, direction, speed, steps.calm);
    }
  };
  add_gains<1>(sums, steps, wave_along(1));
  add_gains<-1>(sums, steps, wave_along(-1));
  WEFT_UNROLL
  for (T& sum : sums.values) sum *= 0.5;
  return sums;
}

// The derivative of a flux, from its values at the face after each point. A boundary point's outer
// flux is its own.
//
// Next to a boundary each cell is as long as its point's weight in an integral, so its faces are
// not midway. A limited slope takes the fluxes to them. That only scales each point's rate, by a
// positive factor, so it makes no new extremum and keeps a steady state.
template <int Axis, class S>
WEFT_FUNCTION auto between_faces(const S& site, auto face, auto flux) {
  using T = typename S::T;
  const Closure& cells = site.arguments.closures[of_integral][Axis];
  const auto inside = [&] { return face(site) - face(site.template moved<Axis>(-1)); };
  const T change = near_edges<Axis>(site, cells.rows, inside, [&](int side) {
    const int last = site.shape.points[Axis] - 1;
    const T own = spread<T>(flux(across<Axis>(site, side * last)));
    const auto face_after = [&](int by) {
      const T index = site.indices(Axis) + by;
      return (index < 0) | (index >= last) ? own : clamped<Axis>(site, by, face)[0];
    };
    const auto slope = [&](int by) {
      const T index = site.indices(Axis) + by;
      const T step = face_after(by) - face_after(by - 1);
      return (index == 0) | (index == last) ? 2 * step : step;
    };
    const auto cell = [&](int column) { return weight_in<Axis>(site, cells, side, column); };
    const T grown = cell(0) * minmod(slope(-1), slope(0)) + cell(2) * minmod(slope(0), slope(1));
    return (face_after(0) - face_after(-1) + grown) / cell(1);
  });
  return site.shape.inverse_spacing[Axis] * change;
}

}  // namespace weft::kernel
