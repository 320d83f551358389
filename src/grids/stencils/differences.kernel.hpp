// Finite differences along one axis. Their argument `f` is a function of the site, evaluated afresh
// at each neighbour; the compiler shares what several differences have in common.
#pragma once

#include "grids/stencils/site.kernel.hpp"

namespace weft::kernel {

namespace weights {

WEFT_FUNCTION constexpr double factorial(int n) {
  double product = 1;
  for (int k = 2; k <= n; ++k) product *= k;
  return product;
}

// Of the point j > 0 places ahead, in the central difference of radius r for the first or the
// second derivative. Each is one quotient of whole numbers, and so correctly rounded.
WEFT_FUNCTION constexpr double central(int r, int j, int derivative) {
  const double numerator = (j % 2 == 1 ? derivative : -derivative) * factorial(r) * factorial(r);
  return numerator / ((derivative == 2 ? j * j : j) * factorial(r - j) * factorial(r + j));
}

WEFT_FUNCTION constexpr double middle_of_second(int r) {
  int sum = 0;
  for (int j = 1; j <= r; ++j) sum += 144 / (j * j);
  return -sum / 72.0;
}

// The multiple of the highest difference that cancels the first derivative's last point.
WEFT_FUNCTION constexpr double upwinding(int r, int j) {
  return (j % 2 == 0 ? 1 : -1) * factorial(r) * factorial(r) /
         (r * factorial(r - j) * factorial(r + j));
}

// Of the point j in a difference of this order, over the points from 0.
WEFT_FUNCTION constexpr double alternating(int order, int j) {
  if (j < 0 || j > order) return 0;
  return (j % 2 == 0 ? 1 : -1) * factorial(order) / (factorial(j) * factorial(order - j));
}

// The ripple's square is then smaller than the error of central differences of radius r.
WEFT_FUNCTION constexpr int ripple_radius(int r) { return r / 2 + 1; }

}  // namespace weights

template <int Number>
struct Count {
  static constexpr int value = Number;
};

// Σ term(Count<j>) for j from 1 to Last.
template <int Last>
WEFT_FUNCTION auto sum_up_to(auto term) {
  if constexpr (Last == 1) {
    return term(Count<1>{});
  } else {
    return sum_up_to<Last - 1>(term) + term(Count<Last>{});
  }
}

// Along x, a pack that straddles two is cheaper to shuffle out of them than to compute. It is also
// cheaper than to load, where no other axis keeps the arithmetic units busy.
template <int Axis, int By, class S>
WEFT_FUNCTION auto neighbour(const S& site, auto f) {
  constexpr int width = S::width;
  if constexpr (Axis == 0 && (width == 4 || width == 8) && By % width != 0 &&
                (S::dimension == 1 || !requires { f.number; })) {
    constexpr int k = (By + width) % width;
    // One evaluation serves both sides, if they are needed for no more than half a pack.
    const auto at = [&]<int Shift>(Count<Shift>) {
      if constexpr (Shift != 0 && 2 * By <= width && -2 * By <= width && !requires { f.number; }) {
        return f(typename S::Flanks{site});
      } else {
        return f(site.template moved<0>(Shift));
      }
    };
    const auto low = at(Count<By - k>{});
    const auto high = at(Count<By - k + width>{});
    if constexpr (width == 4) {
      // Only this one has to cross the halves of a register.
      const auto middle = __builtin_shufflevector(low, high, 2, 3, 4, 5);
      if constexpr (k == 1) return __builtin_shufflevector(low, middle, 1, 4, 3, 6);
      if constexpr (k == 3) return __builtin_shufflevector(middle, high, 1, 4, 3, 6);
      return middle;
    } else {
      return __builtin_shufflevector(low, high, k, k + 1, k + 2, k + 3, k + 4, k + 5, k + 6, k + 7);
    }
  } else {
    return f(site.template moved<Axis>(By));
  }
}

// The point with this index along the axis: one for all lanes, if those lie along it.
template <int Axis, class S>
WEFT_FUNCTION auto across(const S& site, int index) {
  return site.template moved<Axis, (Axis == 0 ? 1 : S::width)>(index - site.index[Axis]);
}

template <int Axis, class S>
WEFT_FUNCTION auto weight_in(const S& site, const Closure& closure, int side, int column) {
  const int row = site.index[Axis] - (side == 0 ? 0 : site.shape.points[Axis] - closure.rows);
  const double* weight = closure.weights + closure.place(side, column, row);
  if constexpr (Axis == 0) {
    return Simd<double, S::width>::load(weight);
  } else {
    return *weight;
  }
}

// `one_sided(side)` within so many rows of a boundary, and `inside()` elsewhere.
template <int Axis, class S>
WEFT_FUNCTION typename S::T near_edges(const S& site, int rows, auto inside, auto one_sided) {
  if constexpr (S::template may_meet_edge<Axis>) {
    const int points = site.shape.points[Axis];
    const int here = site.index[Axis];
    if constexpr (Axis == 0 && S::width > 1) {
      typename S::T result = inside();
      if (here < rows) result = site.indices(0) < rows ? one_sided(0) : result;
      if (here + S::width > points - rows) {
        result = site.indices(0) >= points - rows ? one_sided(1) : result;
      }
      return result;
    } else if (here < rows || here >= points - rows) {
      return one_sided(here < rows ? 0 : 1);
    }
  }
  return inside();
}

// With the closure's value near a boundary. Columns is its width, if that is known.
template <int Axis, int Columns = 0, class S>
WEFT_FUNCTION typename S::T closed(const S& site, const Closure& closure, auto f, auto inside) {
  return near_edges<Axis>(site, closure.rows, inside, [&](int side) {
    const int first =
        side == 0 ? 0 : site.shape.points[Axis] - (Columns > 0 ? Columns : closure.columns);
    typename S::T sum{};
    const auto add = [&](int column) {
      sum += weight_in<Axis>(site, closure, side, column) * f(across<Axis>(site, first + column));
    };
    WEFT_UNROLL
    for (int column = 0; column < Columns; ++column) add(column);
    WEFT_ROLLED
    for (int column = 0; Columns == 0 && column < closure.columns; ++column) add(column);
    return sum;
  });
}

template <int Axis, class S>
WEFT_FUNCTION auto central(const S& site, auto f, ClosureKind kind = of_first) {
  constexpr int r = S::template radius<Axis>;
  return closed<Axis>(site, site.arguments.closures[kind][Axis], f, [&] {
    return sum_up_to<r>([&]<int J>(Count<J>) {
      constexpr double weight = weights::central(r, J, 1);
      return weight * site.shape.inverse_spacing[Axis] *
             (neighbour<Axis, J>(site, f) - neighbour<Axis, -J>(site, f));
    });
  });
}

// The neighbours' share of a second difference.
template <int Axis, class S>
WEFT_FUNCTION auto curvature_around(const S& site, auto f) {
  constexpr int r = S::template radius<Axis>;
  const double scale = site.shape.inverse_spacing[Axis] * site.shape.inverse_spacing[Axis];
  return sum_up_to<r>([&]<int J>(Count<J>) {
    constexpr double weight = weights::central(r, J, 2);
    return weight * scale * (neighbour<Axis, J>(site, f) + neighbour<Axis, -J>(site, f));
  });
}

// The sum of the neighbours at one distance. In a single chain, each needs one instruction.
template <int J, int Axis, int... Others>
WEFT_FUNCTION auto ring(const auto& site, auto f) {
  if constexpr (sizeof...(Others) == 0) {
    return neighbour<Axis, J>(site, f) + neighbour<Axis, -J>(site, f);
  } else {
    return ring<J, Others...>(site, f) + neighbour<Axis, J>(site, f) + neighbour<Axis, -J>(site, f);
  }
}

template <int Axis, class S>
inline constexpr double middle_along = weights::middle_of_second(S::template radius<Axis>);

// The sum of the second derivatives along some axes, which share their middle point.
template <int... Axes, class S>
WEFT_FUNCTION auto second(const S& site, auto f) {
  constexpr int r = (S::template radius<Axes> + ...) / sizeof...(Axes);
  const auto inside = [&] {
    const double* scale = site.shape.inverse_spacing;
    if constexpr (S::has_alike_axes && sizeof...(Axes) > 1) {
      // All neighbours at one distance then share their weight.
      return middle_along<0, S> * sizeof...(Axes) * (scale[0] * scale[0]) * f(site) +
             sum_up_to<r>([&]<int J>(Count<J>) {
               constexpr double weight = weights::central(r, J, 2);
               return weight * (scale[0] * scale[0]) * ring<J, Axes...>(site, f);
             });
    } else {
      return (... + curvature_around<Axes>(site, f)) +
             ((middle_along<Axes, S> * scale[Axes] * scale[Axes]) + ...) * f(site);
    }
  };
  if constexpr (!(S::template may_meet_edge<Axes> || ...)) {
    return inside();
  } else if constexpr (sizeof...(Axes) > 1) {
    return (second<Axes>(site, f) + ...);
  } else {
    constexpr int axis = (Axes + ...);
    constexpr int columns = S::accuracy == 2 ? 4 : 6;
    return closed<axis, columns>(
        site, {site.arguments.closures[of_second][axis].weights, r, columns}, f, inside);
  }
}

// The central difference, and the dissipation that biases it.
template <int Axis, class S>
WEFT_FUNCTION auto upwind(const S& site, auto f, auto wind) {
  constexpr int r = S::template radius<Axis>;
  const double scale = site.shape.inverse_spacing[Axis];
  const auto is_backward = is_less(wind(site), 0.0);
  const auto signed_scale = choose(is_backward, -scale, scale);
  if constexpr (r == 1 && !S::template may_meet_edge<Axis>) {
    return signed_scale * (f(site) - choose(is_backward, neighbour<Axis, 1>(site, f),
                                            neighbour<Axis, -1>(site, f)));
  }
  const auto dissipation = closed<Axis>(site, site.arguments.closures[of_damping][Axis], f, [&] {
    constexpr double middle = weights::upwinding(r, 0);
    return middle * f(site) + sum_up_to<r>([&]<int J>(Count<J>) {
             constexpr double weight = weights::upwinding(r, J);
             return weight * (neighbour<Axis, J>(site, f) + neighbour<Axis, -J>(site, f));
           });
  });
  return central<Axis>(site, f, of_upwind) + signed_scale * dissipation;
}

}  // namespace weft::kernel
