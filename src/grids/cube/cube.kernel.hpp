// How a field on a periodic cube of N³ cells, and its Fourier modes, lie in one rank's memory.
#pragma once

#include "kernel/language.hpp"

namespace weft::kernel {

// A rank's share of the cube: so many planes along z of a field, and along y of its modes.
struct Slab {
  int first;
  int count;
};

// Around its slab a field has this many layers of ghosts, in all three directions.
constexpr int cube_ghosts = 2;

// From one row of a field to the next. With this, every row's first value is aligned alike.
constexpr Index cube_pitch(int side) { return (side + 2 * cube_ghosts + 3) / 4 * 4L; }
constexpr Index cube_plane(int side) { return cube_pitch(side) * (side + 2 * cube_ghosts); }
// From one row of modes to the next, in complex numbers. The padding holds finite values.
constexpr Index mode_pitch(int side) { return (side / 2 + 1 + 1) / 2 * 2L; }

// A kernel gets a field as a pointer to its value at x = y = 0 in the slab's first plane.
template <int N>
struct Lattice {
  static WEFT_FUNCTION constexpr Index stride(int axis) {
    constexpr Index pitch = cube_pitch(N), plane = cube_plane(N);
    return axis == 0 ? 1 : (axis == 1 ? pitch : plane);
  }
  // z counts from the slab's first plane.
  static WEFT_FUNCTION constexpr Index place(int x, int y, int z) {
    return x + y * stride(1) + z * stride(2);
  }
  // The start of one of the slab's rows, which are numbered along y and then z.
  static WEFT_FUNCTION constexpr Index row(Index number) {
    return number % N * stride(1) + number / N * stride(2);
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

// Modes are stored by z, then the slab's y, then x from 0 to N/2. Along y and z, index i stands for
// the wave number i up to N/2, and i - N beyond. A slab has N × slab.count rows.
template <int N>
struct ModeRow {
  static constexpr int length = N / 2 + 1;
  static constexpr Index pitch = mode_pitch(N);

  Index start;  // In complex numbers.
  int y;
  int z;

  WEFT_FUNCTION ModeRow(Index number, Slab slab)
      : start(number * pitch),
        y(slab.first + static_cast<int>(number % slab.count)),
        z(static_cast<int>(number / slab.count)) {}

  static WEFT_FUNCTION constexpr int wave_number(int index) {
    return index <= N / 2 ? index : index - N;
  }
};

}  // namespace weft::kernel
