// How a field on a periodic cube of N³ cells, and its Fourier modes, lie in one rank's memory.
#pragma once

#include "kernel/language.hpp"

namespace weft::kernel {

// Consecutive indices along an axis.
struct Span {
  int first;
  int count;

  [[nodiscard]] WEFT_FUNCTION constexpr int end() const { return first + count; }
  [[nodiscard]] WEFT_FUNCTION constexpr bool holds(int i) const { return i >= first && i < end(); }
};

// A rank's share of a field, which has every x. If it has every y too, it is a slab.
struct Rod {
  Span y;
  Span z;
};

// A rank's share of the modes, which has every z.
struct ModeRod {
  Span x;
  Span y;
};

// Around its rod a field has this many layers of ghosts, in all three directions.
constexpr int cube_ghosts = 2;

// `across` is the number of ranks along y, which is 1 for slabs. Each rank has room for the largest
// share, so that all have the same strides, and run the same kernels.
constexpr int largest_share(int count, int across) { return (count + across - 1) / across; }

// From one row of a field to the next. With this, every row's first value is aligned alike.
constexpr Index cube_pitch(int side) { return (side + 2 * cube_ghosts + 3) / 4 * 4L; }
constexpr Index cube_plane(int side, int across) {
  return cube_pitch(side) * (largest_share(side, across) + 2 * cube_ghosts);
}
// From one row of modes to the next, in complex numbers. The padding holds finite values.
constexpr Index mode_pitch(int side, int across) {
  return (largest_share(side / 2 + 1, across) + 1) / 2 * 2L;
}

// A kernel gets a field as a pointer to the rod's first value.
template <int N, int Across>
struct Lattice {
  static WEFT_FUNCTION constexpr Index stride(int axis) {
    constexpr Index pitch = cube_pitch(N), plane = cube_plane(N, Across);
    return axis == 0 ? 1 : (axis == 1 ? pitch : plane);
  }
  // y and z count from the rod's first.
  static WEFT_FUNCTION constexpr Index place(int x, int y, int z) {
    return x + y * stride(1) + z * stride(2);
  }
  // For a slab, the compiler knows all but z.
  static WEFT_FUNCTION constexpr Span span(Rod rod, int axis) {
    if (axis == 2) return rod.z;
    return axis == 1 && Across > 1 ? rod.y : Span{0, N};
  }
  // The start of one of the rod's rows, which are numbered along y and then z.
  static WEFT_FUNCTION constexpr Index row(Index number, Rod rod) {
    const int rows = span(rod, 1).count;
    return number % rows * stride(1) + number / rows * stride(2);
  }
};

template <class Real>
struct Complex {
  Real re;
  Real im;

  WEFT_FUNCTION Complex operator+(Complex b) const { return {re + b.re, im + b.im}; }
  WEFT_FUNCTION Complex operator-(Complex b) const { return {re - b.re, im - b.im}; }
  WEFT_FUNCTION Complex operator*(Real b) const { return {re * b, im * b}; }
  WEFT_FUNCTION Complex operator*(Complex b) const {
    return {re * b.re - im * b.im, re * b.im + im * b.re};
  }
  [[nodiscard]] WEFT_FUNCTION Complex conjugate() const { return {re, -im}; }
  [[nodiscard]] WEFT_FUNCTION Real norm() const { return re * re + im * im; }
};

// Modes are stored by z, then the rod's y, then its x, which lie from 0 to N/2. Along y and z,
// index i stands for the wave number i up to N/2, and i - N beyond. A rod has N × y.count rows.
template <int N, int Across>
struct ModeRow {
  static constexpr int length = largest_share(N / 2 + 1, Across);
  static constexpr Index pitch = mode_pitch(N, Across);

  Span x;
  int y;
  int z;
  Index origin;  // The mode at some x lies that far beyond this, in complex numbers.

  WEFT_FUNCTION ModeRow(Index number, ModeRod rod)
      : x(Across > 1 ? rod.x : Span{0, length}),
        y(rod.y.first + static_cast<int>(number % rod.y.count)),
        z(static_cast<int>(number / rod.y.count)),
        origin(number * pitch - x.first) {}

  // A phase that calls work(x).
  template <class Work>
  WEFT_FUNCTION void for_each(Team team, Work work) const {
    team.phase<length>([&](int i) {
      if (length * Across == N / 2 + 1 || i < x.count) work(x.first + i);
    });
  }

  static WEFT_FUNCTION constexpr int wave_number(int index) {
    return index <= N / 2 ? index : index - N;
  }
};

// With every x, as the transform along x makes it.
template <int N>
using WholeRow = ModeRow<N, 1>;

}  // namespace weft::kernel
