// Sums over the elements that share a node, in one launch on a GPU, with the same bits every time.
//
// The shares of a node meet in pairs, in a fixed tree. At each meeting the first to come leaves its
// value in a slot, and the second takes the sum on. As a + b = b + a, who was first does not
// matter, and nobody waits.
#pragma once

#include "kernel/atomics.hpp"

namespace weft::kernel {

// Where a value goes next: one of these two, or else twice a slot's number, plus one if the sum
// goes on to another meeting. Slots are numbered from 1.
inline constexpr int to_its_node = 0;
inline constexpr int to_nowhere = -1;

template <class Real>
struct SeamView {
  const int* first_meetings;  // By element and point of its surface. Null if none is shared.
  const int* next_meetings;   // By slot.
  Real* slots;                // All zeros between applications of an operator.
  Index stride;               // Between components.
};

WEFT_FUNCTION constexpr int points_on_surface(int dim, int n) {
  return dim == 2 ? 4 * (n - 1) : 2 * n * n + 4 * (n - 1) * (n - 2);
}

// Among those of an element with n points along each axis, or -1 for an inner point.
WEFT_FUNCTION constexpr int place_on_surface(int dim, int n, int i, int j, int k) {
  const int ring = 4 * (n - 1);
  if (dim == 3 && k == 0) return j * n + i;
  const int first = dim == 3 ? n * n + (k - 1) * ring : 0;
  if (dim == 3 && k == n - 1) return first + j * n + i;
  if (j == 0) return first + i;
  if (j == n - 1) return first + ring - n + i;
  if (i > 0 && i < n - 1) return -1;
  return first + n + 2 * (j - 1) + (i > 0 ? 1 : 0);
}

// Of the point that lies `along` steps from the start of a line. An index that is known to the
// compiler leaves it little to keep in registers.
WEFT_FUNCTION constexpr int place_on_line(int dim, int n, unsigned first, int stride, int along) {
  const auto index = [&](int own) {
    return own == stride ? along : static_cast<int>(first / own % n);
  };
  return place_on_surface(dim, n, index(1), index(n), dim == 3 ? index(n * n) : 0);
}

// Adds to `sums` the values along a line of an element's points, or at one point if the stride is
// zero. An operator must do so once for each point. A line's meetings go in step, so that their
// latencies overlap.
template <int Dim, int Points, int Count, class Real>
WEFT_FUNCTION void add_at_points(Real* sums, const int* nodes, const SeamView<Real>& seams,
                                 Index element, int component, int first, int stride,
                                 const Array<Real, Count>& values) {
  using Bits = atomics::Bits<Real>;
  using atomics::same_bits;
  constexpr int points = Points * Points * (Dim == 3 ? Points : 1);
  // An empty slot holds +0, so that value travels as -0. Bits also keep a compiler from fusing a
  // share's last product into the sum, which would make the sum depend on who is second.
  const auto packed = [](Real value) {
    const Bits bits = same_bits<Bits>(value);
    return bits != 0 ? bits : Bits{1} << (8 * sizeof(Bits) - 1);
  };
  Bits* slots = reinterpret_cast<Bits*>(seams.slots) + component * seams.stride;

  Array<Bits, Count> carried;
  Array<int, Count> next;
  bool meets = false;
  WEFT_UNROLL
  for (int i = 0; i < Count; ++i) {
    const int place = place_on_line(Dim, Points, first, stride, i);
    carried[i] = packed(values[i]);
    next[i] = place < 0 || seams.first_meetings == nullptr
                  ? to_its_node
                  : seams.first_meetings[element * points_on_surface(Dim, Points) + place];
    meets |= next[i] > 0;
  }
  WEFT_ROLLED
  while (meets) {
    Array<Bits, Count> found;
    WEFT_UNROLL
    for (int i = 0; i < Count; ++i)
      found[i] = next[i] > 0 ? atomic_compare_exchange(slots + next[i] / 2, 0, carried[i]) : 0;
    meets = false;
    WEFT_UNROLL
    for (int i = 0; i < Count; ++i) {
      if (found[i] != 0) {
        slots[next[i] / 2] = 0;
        carried[i] = packed(same_bits<Real>(carried[i]) + same_bits<Real>(found[i]));
        next[i] = next[i] % 2 != 0 ? seams.next_meetings[next[i] / 2] : to_its_node;
        meets |= next[i] > 0;
      } else if (next[i] > 0) {
        next[i] = to_nowhere;
      }
    }
  }
  // Nothing else adds to these nodes, but an atomic addition does not wait for the old value.
  WEFT_UNROLL
  for (int i = 0; i < Count; ++i) {
    if (next[i] == to_its_node)
      atomic_add(sums + nodes[element * points + first + i * stride], same_bits<Real>(carried[i]));
  }
}

}  // namespace weft::kernel
