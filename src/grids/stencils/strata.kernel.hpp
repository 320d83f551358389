// Stencils of second order that work cell by cell: see grids/stencils/strata.hpp.
#pragma once

#include "grids/stencils/diffusion.kernel.hpp"
#include "grids/stencils/limited.kernel.hpp"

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
WEFT_FUNCTION auto cells_around(const S& site, auto f) {
  const auto below = clamped<Axis>(site, -1, f)[0];
  const auto above = clamped<Axis>(site, 0, f)[0];
  return Array<typename S::T, 2>{below, choose(lacks_cell<Axis>(site, 0), below, above)};
}

// A layer that lies between two points takes the values of both.
template <int Axis>
WEFT_FUNCTION auto own_mean(const auto& site, auto is_within, auto f) {
  const auto here = f(site);
  const auto next = clamped<Axis>(site, 1, f)[0];
  const auto enters = clamped<Axis>(site, 1, is_within)[0] - is_within(site);
  return choose(is_less(0.0, enters), next,
                choose(is_less(enters, 0.0), here, 0.5 * (here + next)));
}

template <int Axis, class S>
WEFT_FUNCTION auto conductance(const S& site, auto resistance) {
  const auto cells = cells_around<Axis>(site, resistance);
  return 0.5 * (cells[0] + cells[1]) / (cells[0] * cells[1]);
}

template <int Axis, class S>
WEFT_FUNCTION auto conducting_slope(const S& site, auto f, auto resistance) {
  const auto cells = cells_around<Axis>(site, resistance);
  const auto below = f(site) - clamped<Axis>(site, -1, f)[0];
  const auto above = clamped<Axis>(site, 1, f)[0] - f(site);
  const auto mean = (below * cells[1] + above * cells[0]) / (cells[0] + cells[1]);
  return site.shape.inverse_spacing[Axis] *
         choose(lacks_cell<Axis>(site, -1), above, choose(lacks_cell<Axis>(site, 0), below, mean));
}

// Of the cell below a point, or above it.
template <int Axis>
WEFT_FUNCTION auto mean_on(int side, const auto& site, auto f) {
  return 0.5 * (f(site) + clamped<Axis>(site, 2 * side - 1, f)[0]);
}

// With no flux through the faces.
template <int Axis, class S>
WEFT_FUNCTION auto through_cells(const S& site, auto f, auto factor, auto across, auto resistance) {
  using T = typename S::T;
  const auto cells = cells_around<Axis>(site, resistance);
  const auto flux = [&](int side) {
    const int by = 2 * side - 1;
    const auto slope =
        by * site.shape.inverse_spacing[Axis] * (clamped<Axis>(site, by, f)[0] - f(site));
    const auto drive =
        mean_on<Axis>(side, site, factor) * slope + mean_on<Axis>(side, site, across);
    return choose(lacks_cell<Axis>(site, side - 1), 0.0, drive / cells[side]);
  };
  const Closure& lengths = site.arguments.closures[of_integral][Axis];
  const T length = near_edges<Axis>(
      site, lengths.rows, [] { return spread<T>(1.0); },
      [&](int side) { return spread<T>(weight_in<Axis>(site, lengths, side, 1)); });
  return site.shape.inverse_spacing[Axis] * (flux(1) - flux(0)) / length;
}

// The flux of the cell that is more like the point, over the point's own conductivity.
template <int Axis>
WEFT_FUNCTION auto slope_in_medium(const auto& site, auto f, auto resistivity, auto resistance) {
  const auto cells = cells_around<Axis>(site, resistance);
  const auto own = resistivity(site);
  const auto weight = [&](int side) {
    const auto likeness = min(own, cells[side]) / max(own, cells[side]);
    // A cell that is half of another medium must count for nothing.
    const auto fourth = (likeness * likeness) * (likeness * likeness);
    return choose(lacks_cell<Axis>(site, side - 1), 0.0, fourth * fourth * fourth + 1e-100);
  };
  const auto below = (f(site) - clamped<Axis>(site, -1, f)[0]) * (own / cells[0]);
  const auto above = (clamped<Axis>(site, 1, f)[0] - f(site)) * (own / cells[1]);
  return site.shape.inverse_spacing[Axis] * (weight(0) * below + weight(1) * above) /
         (weight(0) + weight(1));
}

// The greatest ratio of two neighbouring cells, among those that a central difference spans.
template <int Axis, class S>
WEFT_FUNCTION auto contrast(const S& site, auto resistance) {
  using T = typename S::T;
  constexpr int r = S::template radius<Axis>;
  const auto over = [](int first, int end, auto cell) {
    T greatest = spread<T>(1.0);
    WEFT_ROLLED
    for (int i = first + 1; i < end; ++i)
      greatest = max(greatest, max(cell(i), cell(i - 1)) / min(cell(i), cell(i - 1)));
    return greatest;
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
