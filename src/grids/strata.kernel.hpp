// Stencils of second order that work cell by cell: see grids/strata.hpp.
#pragma once

#include "grids/diffusion.kernel.hpp"
#include "grids/limited.kernel.hpp"

namespace weft::kernel {

// Whether the cell that follows the point so many places from here is outside the grid.
template <int Axis, class S>
WEFT_FUNCTION auto lacks_cell(const S& site, int by) {
  if constexpr (S::template may_meet_edge<Axis>) {
    const typename S::T index = site.indices(Axis) + by;
    return is_less(index, 0.0) + is_less(site.shape.points[Axis] - 2.0, index);
  } else {
    return 0.0;
  }
}

// Of the cells below and above a point. At a boundary the one cell stands for both.
template <int Axis, class S>
WEFT_FUNCTION auto resistances_around(const S& site, auto resistance) {
  const auto below = clamped<Axis>(site, -1, resistance)[0];
  const auto above = clamped<Axis>(site, 0, resistance)[0];
  return Array<typename S::T, 2>{below, choose(lacks_cell<Axis>(site, 0), below, above)};
}

template <int Axis, class S>
WEFT_FUNCTION auto conductance(const S& site, auto resistance) {
  const auto cells = resistances_around<Axis>(site, resistance);
  return 0.5 * (cells[0] + cells[1]) / (cells[0] * cells[1]);
}

template <int Axis, class S>
WEFT_FUNCTION auto conducting_slope(const S& site, auto f, auto resistance) {
  const auto cells = resistances_around<Axis>(site, resistance);
  const auto below = f(site) - clamped<Axis>(site, -1, f)[0];
  const auto above = clamped<Axis>(site, 1, f)[0] - f(site);
  const auto mean = (below * cells[1] + above * cells[0]) / (cells[0] + cells[1]);
  return site.shape.inverse_spacing[Axis] *
         choose(lacks_cell<Axis>(site, -1), above, choose(lacks_cell<Axis>(site, 0), below, mean));
}

// A boundary point gives all of its factor and drift to its one cell, and any other point half.
template <int Axis, class S>
WEFT_FUNCTION auto through_cells(const S& site, auto f, auto factor, auto drift, auto resistance) {
  using T = typename S::T;
  const double scale = site.shape.inverse_spacing[Axis];
  const auto cells = resistances_around<Axis>(site, resistance);
  const auto own = clamped<Axis, 3>(site, 0, f, factor, drift);
  const auto outflow = [&](int side) {
    const auto other = clamped<Axis, 3>(site, 2 * side - 1, f, factor, drift);
    const T drive =
        scale * (other[0] - own[0]) * (other[1] + own[1]) + (2 * side - 1) * (other[2] + own[2]);
    return choose(lacks_cell<Axis>(site, side - 1), 0.0, 0.5 * drive / cells[side]);
  };
  const Closure& lengths = site.arguments.closures[of_integral][Axis];
  const T length = near_edges<Axis>(
      site, lengths.rows, [] { return spread<T>(1.0); },
      [&](int side) { return spread<T>(weight_in<Axis>(site, lengths, side, 1)); });
  return scale * (outflow(0) + outflow(1)) / length;
}

// The greatest resistance over the least, among the cells that a central difference spans.
template <int Axis, class S>
WEFT_FUNCTION auto contrast(const S& site, auto resistance) {
  using T = typename S::T;
  constexpr int r = S::template radius<Axis>;
  const auto over = [](int first, int end, auto cell) {
    T least = cell(first);
    T greatest = least;
    WEFT_ROLLED
    for (int i = first + 1; i < end; ++i) {
      least = min(least, cell(i));
      greatest = max(greatest, cell(i));
    }
    return greatest / least;
  };
  const Closure& closure = site.arguments.closures[of_first][Axis];
  return near_edges<Axis>(
      site, closure.rows,
      [&] {
        return over(-r, r, [&](int by) { return resistance(site.template moved<Axis>(by)); });
      },
      [&](int side) {
        const int first = side == 0 ? 0 : site.shape.points[Axis] - closure.columns;
        return over(first, first + closure.columns - 1,
                    [&](int index) { return spread<T>(resistance(across<Axis>(site, index))); });
      });
}

}  // namespace weft::kernel
