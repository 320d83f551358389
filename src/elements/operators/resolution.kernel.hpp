// Measures what a field's elements and its time steps fail to resolve.
#pragma once

#include "elements/operators/element.kernel.hpp"

namespace weft::kernel {

// output += factor × the element's mean square of the input's highest modes, which the basis's
// interpolation picks from a line, summed over the axes.
template <bool IsLocal>
struct TailEnergy {
  template <class S>
  using Local = Array<typename S::T, S::lines + 1>;

  template <class S>
  static WEFT_FUNCTION void apply(Team team, const S& slice, Local<S>& sums) {
    using First = typename S::template Along<0>;
    team.phase<S::lines>([&](int line) {
      sums[line] = energy<First>(slice, line) + energy<typename S::template Along<1>>(slice, line);
      if constexpr (S::dim == 3) sums[line] += energy<LastAxis<S>>(slice, line);
    });
    team.phase<1>([&](int /*item*/) {
      typename S::T total{};
      for (int line = 0; line < S::lines; ++line) total += sums[line];
      sums[S::lines] = slice.arguments.factor / S::nodes * total;
    });
    team.phase<S::lines>([&](int line) {
      typename S::Line values;
      WEFT_UNROLL
      for (int i = 0; i < S::points; ++i) values[i] = sums[S::lines];
      slice.template write<First, IsLocal>(0, line, values);
    });
  }

  template <class Direction, class S>
  static WEFT_FUNCTION typename S::T energy(const S& slice, int line) {
    typename S::T sum{};
    WEFT_ROLLED
    for (int c = 0; c < slice.arguments.components; ++c) {
      const auto tail =
          S::apply(slice.basis.interpolation, slice.template read<Direction, IsLocal>(c, line));
      WEFT_UNROLL
      for (int i = 0; i < S::points; ++i) sum += tail[i] * tail[i];
    }
    return sum;
  }
};

struct GapArguments {
  const double* next;
  Array<const double*, 3> others;
  Array<double, 3> weights;  // They add up to 1.
  double pace;               // Makes the change between the first two others one of this step.
  Index stride;
  double tail_factor;  // 1, or 0 to ignore them.
  const double* tails;
  const double* tails_of_gaps;
  const double* shares;  // Of the tails. Zero where a node does not count.
  double* gaps;          // Only WriteGaps uses them.

  // Between `next` and the others' weighted sum.
  [[nodiscard]] WEFT_FUNCTION double gap_at(Index at) const {
    return weights[0] * (next[at] - others[0][at]) + weights[1] * (next[at] - others[1][at]) +
           weights[2] * (next[at] - others[2][at]);
  }
};

template <int Components>
struct WriteGaps : GapArguments {
  WEFT_FUNCTION void operator()(Index i) const {
    WEFT_UNROLL
    for (int c = 0; c < Components; ++c) gaps[i + c * stride] = gap_at(i + c * stride);
  }
};

// The squares of the gap less the tail, of the change in a step, and of the size.
template <int Components>
struct SumGaps : GapArguments {
  WEFT_FUNCTION Sums<3> operator()(Index i) const {
    double squares = 0;
    double changes = 0;
    double sizes = 0;
    WEFT_UNROLL
    for (int c = 0; c < Components; ++c) {
      const Index at = i + c * stride;
      const double value = next[at];
      const double change = value - others[0][at];
      const double before = pace * (others[0][at] - others[1][at]);
      const double gap = gap_at(at);
      squares += gap * gap;
      changes += (change * change + before * before) / 2;
      sizes += value * value;
    }
    // A smooth gap adds up from step to step, as far as the motion reaches. So where that is beyond
    // the tail, only a gap that is as rough as noise is put down to the mesh.
    constexpr double noise_over_tail = 9;
    const double tail = tail_factor * shares[i] * tails[i];
    const double noise = noise_over_tail * shares[i] * tails_of_gaps[i];
    const double excess = squares - (changes > tail && noise < tail ? noise : tail);
    // Written so that the loop vectorises.
    const double counted = shares[i] > 0 ? 1 : 0;
    return {{{counted * (excess + magnitude(excess)) / 2, counted * changes, counted * sizes}}};
  }
};

}  // namespace weft::kernel
