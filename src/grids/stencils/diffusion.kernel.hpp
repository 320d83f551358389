// The stencils of second derivatives whose coefficients vary: see grids/stencils/compact.hpp.
#pragma once

#include "grids/stencils/differences.kernel.hpp"

namespace weft::kernel {

// An argument that is 1 everywhere.
struct Unit {
  static constexpr bool is_unit = true;
  WEFT_FUNCTION double operator()(const auto& /*site*/) const { return 1; }
};

template <class F>
inline constexpr bool is_unit = requires { F::is_unit; };

// What flows to a point from another, but for the resistance.
template <class Factor>
WEFT_FUNCTION auto drive(auto rise, auto own_factor, auto other_factor) {
  if constexpr (is_unit<Factor>) {
    return rise;
  } else {
    return 0.5 * (own_factor + other_factor) * rise;
  }
}

template <int Axis, int By, class F>
WEFT_FUNCTION auto neighbour_or_unit(const auto& site, F f) {
  if constexpr (is_unit<F> || By == 0) {
    return f(site);
  } else {
    return neighbour<Axis, By>(site, f);
  }
}

// The sum of the cells' resistances over J cells in a direction.
template <int Axis, int J, int Direction>
WEFT_FUNCTION auto in_series(const auto& site, auto resistance) {
  return sum_up_to<J>([&]<int K>(Count<K>) {
    return neighbour_or_unit<Axis, (Direction > 0 ? K - 1 : -K)>(site, resistance);
  });
}

// The same exchange between pairs as inside, with the closure's weights. With IsSlope, f is what
// the field gains in each cell.
template <int Axis, bool IsSlope, class S, class Factor>
WEFT_FUNCTION typename S::T diffusion_near(const S& site, const Closure& closure, int side, auto f,
                                           Factor factor, auto resistance) {
  using T = typename S::T;
  const int first = side == 0 ? 0 : site.shape.points[Axis] - closure.columns;
  const T here = site.indices(Axis) - first;
  const auto at = [&](int column) { return across<Axis>(site, first + column); };
  T sum{};
  WEFT_ROLLED
  for (int direction = -1; direction <= 1; direction += 2) {
    T total{};
    T rise{};
    WEFT_ROLLED
    for (int step = 1; step < closure.columns; ++step) {
      const int column = direction > 0 ? step : closure.columns - 1 - step;
      const T apart = (column - here) * direction;
      const auto is_beyond = is_less(0.0, apart);
      const auto cell = at(direction > 0 ? column - 1 : column);
      total = choose(is_beyond, total + resistance(cell), 0.0);
      rise = IsSlope ? choose(is_beyond, rise + direction * f(cell), 0.0) : f(at(column)) - f(site);
      const T flow = weight_in<Axis>(site, closure, side, column) * apart / total *
                     drive<Factor>(rise, factor(site), factor(at(column)));
      sum += choose(is_beyond, flow, 0.0);
    }
  }
  return sum;
}

// ∂(factor ∂f / resistance), with no flux through the faces. Each pair of points within the stencil
// exchanges what would flow through the cells between them in series, and the pairs have the
// weights of the second difference, which gives its order. So a steady flux is exact in any medium.
template <int Axis, class S, class Factor, class Resistance>
WEFT_FUNCTION auto diffusion(const S& site, auto f, Factor factor, Resistance resistance) {
  constexpr int r = S::template radius<Axis>;
  const Closure& closure = site.arguments.closures[of_diffusion][Axis];
  const double scale = site.shape.inverse_spacing[Axis] * site.shape.inverse_spacing[Axis];
  const auto from = [&]<int J>(Count<J>) {
    return drive<Factor>(neighbour<Axis, J>(site, f) - f(site), factor(site),
                         neighbour_or_unit<Axis, J>(site, factor));
  };
  const auto inside = [&] {
    return sum_up_to<r>([&]<int J>(Count<J>) {
      constexpr double weight = weights::central(r, J, 2);
      if constexpr (is_unit<Resistance>) {
        return weight * scale * (from(Count<J>{}) + from(Count<-J>{}));
      } else {
        const auto above = in_series<Axis, J, 1>(site, resistance);
        const auto below = in_series<Axis, J, -1>(site, resistance);
        return weight * J * scale *
               ((from(Count<J>{}) * below + from(Count<-J>{}) * above) / (above * below));
      }
    });
  };
  if constexpr (is_unit<Factor> && is_unit<Resistance>) {
    // As differences, so that rounding in the weights makes no source of a large offset.
    const auto own = f(site);
    return near_edges<Axis>(site, closure.rows, inside, [&](int side) {
      const int first = side == 0 ? 0 : site.shape.points[Axis] - closure.columns;
      typename S::T sum{};
      WEFT_ROLLED
      for (int column = 0; column < closure.columns; ++column) {
        sum += weight_in<Axis>(site, closure, side, column) *
               (f(across<Axis>(site, first + column)) - own);
      }
      return sum;
    });
  } else {
    return near_edges<Axis>(site, closure.rows, inside, [&](int side) {
      return diffusion_near<Axis, false>(site, closure, side, f, factor, resistance);
    });
  }
}

// ∂(factor × slope / resistance), between the same pairs, so that it can balance diffusion exactly.
template <int Axis, class S, class Factor>
WEFT_FUNCTION auto drift(const S& site, auto slope, Factor factor, auto resistance) {
  constexpr int r = S::template radius<Axis>;
  const Closure& closure = site.arguments.closures[of_diffusion][Axis];
  const auto flux = [&]<int J, int Direction>(Count<J>, Count<Direction>) {
    return drive<Factor>(in_series<Axis, J, Direction>(site, slope), factor(site),
                         neighbour_or_unit<Axis, J * Direction>(site, factor)) /
           in_series<Axis, J, Direction>(site, resistance);
  };
  const auto inside = [&] {
    return sum_up_to<r>([&]<int J>(Count<J> j) {
      constexpr double weight = weights::central(r, J, 2) * J;
      return weight * site.shape.inverse_spacing[Axis] *
             (flux(j, Count<1>{}) - flux(j, Count<-1>{}));
    });
  };
  return near_edges<Axis>(site, closure.rows, inside, [&](int side) {
    return site.shape.spacing[Axis] *
           diffusion_near<Axis, true>(site, closure, side, slope, factor, resistance);
  });
}

// Between this point and the next. Of stored values it is their mean.
template <int Axis, int Number, class S>
WEFT_FUNCTION auto cell_mean(const S& site, StoredArray<Number> f) {
  if constexpr (Axis > 0 && S::template may_meet_edge<Axis>) {
    if (site.index[Axis] + 1 == site.shape.points[Axis]) return f(site);
  }
  return 0.5 * (f(site) + f(site.template moved<Axis>(1)));
}

// A formula is sampled by Lobatto's rule of four points, on five panels. The ends lie just within
// the cell, so that a jump may be on a point.
template <int Axis, class S>
WEFT_FUNCTION auto cell_mean(const S& site, auto f) {
  constexpr int panels = 5;
  constexpr double inner = 0.27639320225002103;  // (1 - 1/√5) / 2
  typename S::T sum{};
  WEFT_ROLLED
  for (int sample = 0; sample <= 3 * panels; ++sample) {
    const int panel = sample / 3;
    const int node = sample % 3;
    const double share = (panel + (node == 0 ? 0 : (node == 1 ? inner : 1 - inner))) / panels;
    const bool is_end = sample % (3 * panels) == 0;
    GridShape shape = site.shape;
    shape.min[Axis] += (is_end ? 1e-7 + (1 - 2e-7) * share : share) * shape.spacing[Axis];
    const S within{
        site.arguments, shape, site.now, site.place, {site.index[0], site.index[1], site.index[2]}};
    sum += (is_end ? 1 : (node == 0 ? 2 : 5)) * f(within);
  }
  return sum / (12 * panels);
}

template <int Axis, class S>
WEFT_FUNCTION auto face_slope(const S& site, auto f) {
  return closed<Axis>(site, site.arguments.closures[of_face][Axis], f,
                      [] { return typename S::T{}; });
}

// It is told its side, since on a short axis the shares reach past the middle.
template <int Axis, class S, class IsHigh>
WEFT_FUNCTION auto from_axis(const S& site, auto f, IsHigh /*is_high*/) {
  constexpr int side = is_unit<IsHigh> ? 1 : 0;
  const Closure& closure = site.arguments.closures[of_axis][Axis];
  const int last = site.shape.points[Axis] - 1;
  const int lanes = Axis == 0 ? S::width : 1;
  const int depth = side == 0 ? site.index[Axis] : last - (site.index[Axis] + lanes - 1);
  typename S::T share{};
  if (S::template may_meet_edge<Axis> && depth < closure.rows)
    share += weight_in<Axis>(site, closure, side, 0) * f(across<Axis>(site, side * last));
  return share;
}

template <int Axis, class S>
WEFT_FUNCTION auto ripple(const S& site, auto f, ClosureKind kind = of_ripple) {
  constexpr int half = weights::ripple_radius(S::template radius<Axis>);
  return closed<Axis>(site, site.arguments.closures[kind][Axis], f, [&] {
    constexpr double middle = weights::alternating(2 * half, half);
    return middle * f(site) + sum_up_to<half>([&]<int J>(Count<J>) {
             constexpr double weight = weights::alternating(2 * half, half + J);
             return weight * (neighbour<Axis, J>(site, f) + neighbour<Axis, -J>(site, f));
           });
  });
}

template <int Axis>
WEFT_FUNCTION auto ripple_adjoint(const auto& site, auto f) {
  return ripple<Axis>(site, f, of_ripple_adjoint);
}

}  // namespace weft::kernel
