// Particles as a kernel sees them, and the cloud-in-cell weights that tie each to the lattice.
#pragma once

#include "grids/cube/cube.kernel.hpp"
#include "kernel/pick.hpp"

namespace weft::kernel {

template <class Real>
using Vector3 = Array<Real, 3>;

// After the last particle, the arrays have room for a pack of this many.
constexpr int particle_padding = 16;

template <class Real>
struct ParticleArrays {
  Array<Real*, 3> position;  // In [0, 1).
  Array<Real*, 3> momentum;
  long* id;
  Rod rod;

  // Of so many particles from this one on, as a pack.
  template <int Width = 1>
  WEFT_FUNCTION auto position_of(Index i) const {
    return vector_at<Width>(position, i);
  }
  template <int Width = 1>
  WEFT_FUNCTION auto momentum_of(Index i) const {
    return vector_at<Width>(momentum, i);
  }

  template <int Width>
  static WEFT_FUNCTION auto vector_at(const Array<Real*, 3>& arrays, Index i) {
    using Packs = Simd<Real, Width>;
    return Vector3<typename Packs::Pack>{Packs::load(arrays[0] + i), Packs::load(arrays[1] + i),
                                         Packs::load(arrays[2] + i)};
  }
};

template <class T>
WEFT_FUNCTION T dot3(const Vector3<T>& a, const Vector3<T>& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

WEFT_FUNCTION float root(float x) { return WEFT_INSTRUCTION(sqrtf)(x); }
WEFT_FUNCTION double root(double x) { return WEFT_INSTRUCTION(sqrt)(x); }
WEFT_FUNCTION float whole_part(float x) { return WEFT_INSTRUCTION(floorf)(x); }
WEFT_FUNCTION double whole_part(double x) { return WEFT_INSTRUCTION(floor)(x); }

template <class T>
concept IsPack = requires(T pack) { pack[0]; };

// As a loop over arrays, which compilers turn into one instruction.
template <IsPack T, class Function>
WEFT_FUNCTION T in_each_lane(T pack, Function function) {
  constexpr int width = sizeof pack / sizeof pack[0];
  decltype(function(pack[0])) lanes[width];
  __builtin_memcpy(lanes, &pack, sizeof pack);
  WEFT_ROLLED
  for (int lane = 0; lane < width; ++lane) lanes[lane] = function(lanes[lane]);
  __builtin_memcpy(&pack, lanes, sizeof pack);
  return pack;
}
template <IsPack T>
WEFT_FUNCTION T root(T x) {
  return in_each_lane(x, [](auto lane) { return root(lane); });
}
template <IsPack T>
WEFT_FUNCTION T whole_part(T x) {
  return in_each_lane(x, [](auto lane) { return whole_part(lane); });
}

// Into [0, 1). What is not a number stays so.
template <class T>
WEFT_FUNCTION T wrapped(T x) {
  x -= whole_part(x);
  return x >= 1 ? T{} : x;
}

// For x in [0, 1), where x N may round up to N.
template <int N, class Real>
WEFT_FUNCTION int cell_along(Real x) {
  const int cell = static_cast<int>(x * N);
  return cell < N ? cell : N - 1;
}

// A particle within the rod, or a pack of them. Fields that it reads need their ghosts filled.
template <class Real, int N, int Across, int Width = 1>
struct Cloud {
  using T = typename Simd<Real, Width>::Pack;

  Array<int, Width> place;  // Of its cell's lowest corner.
  Vector3<T> offset;        // From there, in cells.
  int window = 0;           // Where the two packs start that a wide one reads from.

  WEFT_FUNCTION Cloud(Array<int, Width> corner, const Vector3<T>& within)
      : place(corner), offset(within) {}

  // Whatever pads a pack is moved into the rod.
  WEFT_FUNCTION Cloud(const Vector3<T>& position, Rod rod) : place{}, offset{} {
    WEFT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Span span = Lattice<N, Across>::span(rod, axis);
      const T first = T{} + static_cast<Real>(span.first);
      const T last = first + static_cast<Real>(span.count - 1);
      const T scaled = position[axis] * N;
      const T cell = larger(whole_part(scaled < last ? scaled : last), first);
      offset[axis] = scaled - cell;
      Array<Real, Width> cells;
      Simd<Real, Width>::store(cells.values, cell - first);
      WEFT_ROLLED
      for (int lane = 0; lane < Width; ++lane)
        place[lane] += static_cast<int>(cells[lane]) * static_cast<int>(stride(axis));
    }
  }

  static WEFT_FUNCTION constexpr Index stride(int axis) { return Lattice<N, Across>::stride(axis); }

  // Gives work(cloud), an Array of packs. Only there may a pack read fields. Particles are sorted
  // by cell, so a wide pack's mostly lie in one window of a field; if not, windows take turns.
  WEFT_FUNCTION auto reading(auto work) const {
    if constexpr (Width < 8) {
      return work(*this);
    } else {
      decltype(work(*this)) all{};
      Cloud turn = *this;
      for (int lane = 0; lane < Width;) {
        turn.window = place[lane] - 1;  // Reads reach one point back along x, and two ahead.
        const auto own = work(turn);
        const auto is_within = (turn.picks() >= 1) & (turn.picks() < 2 * Width - 2);
        WEFT_UNROLL
        for (int k = 0; k < static_cast<int>(sizeof all / sizeof(T)); ++k)
          all[k] = is_within ? own[k] : all[k];
        while (lane < Width && static_cast<unsigned>(place[lane] - turn.window - 1) < 2 * Width - 3)
          ++lane;
      }
      return all;
    }
  }

  WEFT_FUNCTION auto picks() const {
    return __builtin_convertvector(Simd<int, Width>::load(place.values) - window,
                                   decltype(T{} < T{}));
  }

  // So far from the corner, which must be a constant. Neighbours along x are loaded together.
  WEFT_FUNCTION T read(const Real* field, Index shift) const {
    if constexpr (Width >= 8) {
      const int along = static_cast<int>((shift + 1) & 3) - 1;
      const Real* first = field + window + shift - along;
      return picked(Simd<Real, Width>::load(first), Simd<Real, Width>::load(first + Width),
                    picks() + along);
    } else if constexpr (Width == 4 && sizeof(Real) == sizeof(double)) {
      const auto pair = [&](int lane) {
        return Simd<Real, Width / 2>::load(field + place[lane] + (shift & ~1));
      };
      const T even = __builtin_shufflevector(pair(0), pair(2), 0, 1, 2, 3);
      const T odd = __builtin_shufflevector(pair(1), pair(3), 0, 1, 2, 3);
      return (shift & 1) == 0 ? __builtin_shufflevector(even, odd, 0, 4, 2, 6)
                              : __builtin_shufflevector(even, odd, 1, 5, 3, 7);
    } else {
      return Simd<Real, Width>::gather(field + shift, place.values);
    }
  }

  // Interpolates value(shift) linearly along the axes whose bits are not in `Staggered`. Along the
  // others a value sits in the middle of its cell, and only the particle's own counts.
  template <int Staggered, int Axis = 2, class Value>
  WEFT_FUNCTION T gather(Value value, Index shift = 0) const {
    if constexpr (Axis < 0) {
      return value(shift);
    } else if constexpr ((Staggered >> Axis & 1) != 0) {
      return gather<Staggered, Axis - 1>(value, shift);
    } else {
      const T low = gather<Staggered, Axis - 1>(value, shift);
      return low + offset[Axis] * (gather<Staggered, Axis - 1>(value, shift + stride(Axis)) - low);
    }
  }

  template <int Staggered = 0>
  WEFT_FUNCTION T value(const Real* field) const {
    return gather<Staggered>([&](Index at) { return read(field, at); });
  }

  // Of the values `Ahead` and `Behind` places along an axis, as a slope.
  template <int Staggered, int Axis, int Ahead, int Behind>
  WEFT_FUNCTION T difference(const Real* field) const {
    return Real{N} / (Ahead + Behind) * gather<Staggered>([&](Index at) {
             return read(field, at + Ahead * stride(Axis)) -
                    read(field, at - Behind * stride(Axis));
           });
  }

  // Of a field on the vertices, by one-sided (Order 1) or central differences (Order 2).
  template <int Order = 1>
  WEFT_FUNCTION Vector3<T> gradient(const Real* field) const {
    constexpr int staggered = Order == 1 ? 1 : 0;
    return {difference<staggered, 0, 1, Order - 1>(field),
            difference<2 * staggered, 1, 1, Order - 1>(field),
            difference<4 * staggered, 2, 1, Order - 1>(field)};
  }
};

}  // namespace weft::kernel
