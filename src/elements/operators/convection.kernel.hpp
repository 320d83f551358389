// output += factor (v, w·∇u), integrated on a finer set of Gauss points so that it does not alias.
//
// The wind J w·∇r is formed at the nodes and then interpolated, so no geometry is kept on the fine
// points. The fields move to those points one axis at a time, a slab at a time, which keeps the
// work in the innermost cache.
#pragma once

#include "elements/operators/element.kernel.hpp"
#include "elements/operators/forms.kernel.hpp"

namespace weft::kernel {

// Calls work(i, v, J v·∇r, J) for each node of a line of the first axis, where v is `field`.
template <class S>
WEFT_FUNCTION void for_each_contravariant(const S& slice, const auto& field, int line, auto work) {
  Array<typename S::Line, S::dim> components;
  WEFT_ROLLED
  for (int c = 0; c < S::dim; ++c) {
    components[c] = slice.template read_from<typename S::template Along<0>>(field, c, line);
  }
  slice.template for_each_geometry<Metric<typename S::T, S::dim>>(
      line, [&](int i, const auto& metric) {
        Array<typename S::T, S::dim> vector;
        WEFT_UNROLL
        for (int c = 0; c < S::dim; ++c) vector[c] = components[c][i];
        work(i, vector, metric.contravariant(vector), metric.jacobian);
      });
}

// With Ahead, each plane asks the caches for a share of what the next elements read and write.
template <class K, bool Ahead = false>
struct ConvectionByLines {
  // Arrays, Pitch apart: the wind, the carried field, and its derivatives along the
  // axes that are already fine, the last axis first.
  template <class S, int Pitch>
  struct Fields {
    typename S::T* values;

    [[nodiscard]] WEFT_FUNCTION auto* array(int k) const { return values + k * Pitch; }
    [[nodiscard]] WEFT_FUNCTION auto* wind(int axis) const { return array(axis); }
    [[nodiscard]] WEFT_FUNCTION auto* carried(int c) const { return array(S::dim + c); }
    [[nodiscard]] WEFT_FUNCTION auto* slope(int axis, int c) const {
      return array(S::dim + (S::dim - axis) * K::carried + c);
    }
  };

  // The arrays that hold a slab once `axis` is fine; for axis = S::dim, the element at its nodes.
  template <class S>
  static WEFT_FUNCTION constexpr int pitch_at(int axis) {
    return power_of(S::points, axis) * (axis == S::dim ? 1 : K::fine) + 2;
  }
  template <class S>
  static WEFT_FUNCTION constexpr int room(int axis) {
    return (S::dim + (S::dim + 1 - axis) * K::carried) * pitch_at<S>(axis);
  }

  template <class S>
  using Local =
      Array<typename S::T, room<S>(S::dim) + room<S>(S::dim - 1) + (S::dim == 3 ? room<S>(1) : 0)>;

  template <class S>
  static WEFT_FUNCTION void apply(Team team, const S& slice, Local<S>& storage) {
    using First = typename S::template Along<0>;
    const Fields<S, pitch_at<S>(S::dim)> fields{storage.values};

    team.phase<S::lines>([&](int line) {
      for_each_contravariant(slice, slice.arguments.coefficient, line,
                             [&](int i, const auto& velocity, const auto& wind, auto) {
                               WEFT_UNROLL
                               for (int a = 0; a < S::dim; ++a) {
                                 fields.wind(a)[First::node(line, i)] =
                                     slice.arguments.factor * wind[a];
                                 if constexpr (K::is_own_wind)
                                   fields.carried(a)[First::node(line, i)] = velocity[a];
                               }
                             });
      WEFT_ROLLED
      for (int c = 0; c < K::carried && !K::is_own_wind; ++c) {
        First::store(fields.carried(c), line, slice.template read<First>(c, line));
      }
    });
    integrate<S::dim - 1>(team, slice, fields, storage.values + room<S>(S::dim), 0,
                          [&](int c, int line, const auto& result) {
                            slice.template write<LastAxis<S>>(c, line, result);
                          });
  }

  // Integrates a slab that is coarse along the axes up to Axis, and hands each line of Axis to
  // `deliver`.
  template <int Axis, class S, int Pitch>
  static WEFT_FUNCTION void integrate(Team team, const S& slice, Fields<S, Pitch> coarse,
                                      typename S::T* spare, int plane, auto deliver) {
    constexpr int lines = power_of(S::points, Axis);
    constexpr int arrays = S::dim + (S::dim - Axis) * K::carried;
    constexpr int pitch = pitch_at<S>(Axis);
    using Coarse = typename S::template Along<Axis>;
    using Refined = Lines<K::fine, lines>;
    const Fields<S, pitch> fine{spare};

    team.phase<arrays * lines>([&](int item) {
      const int k = item / lines;
      const int line = item % lines;
      const auto values = Coarse::load(coarse.array(k), line);
      Refined::store(fine.array(k), line,
                     slice.template apply<K::fine>(slice.basis.interpolation, values));
      if (k < S::dim || k >= S::dim + K::carried) return;
      Refined::store(fine.slope(Axis, k - S::dim), line,
                     slice.template apply<K::fine>(slice.basis.slope, values));
    });
    if constexpr (Axis == 1) {
      team.phase<K::fine>([&](int line) {
        if constexpr (Ahead) {
          if (plane * K::fine + line < S::lines) fetch_next(slice, plane * K::fine + line);
        }
        integrate_line(slice, fine, line);
      });
    } else {
      WEFT_ROLLED
      for (int k = 0; k < K::fine; ++k) {
        const Fields<S, pitch> slab{fine.values + k * lines};
        integrate<Axis - 1>(team, slice, slab, spare + room<S>(Axis), k,
                            [&](int c, int line, const auto& result) {
                              S::template Along<Axis - 1>::store(slab.carried(c), line, result);
                            });
      }
    }
    team.phase<K::carried * lines>([&](int item) {
      const int c = item / lines;
      const int line = item % lines;
      deliver(c, line, slice.apply(slice.basis.projection, Refined::load(fine.carried(c), line)));
    });
  }

  template <class S>
  static WEFT_FUNCTION void fetch_next(const S& slice, int line) {
    const S next = slice.next();
    next.next().next().fetch_table(line);
    next.template fetch_geometry<Metric<typename S::T, S::dim>, S::lines>(line);
    for (int c = 0; c < S::dim; ++c) next.fetch_values(slice.arguments.coefficient, c, line);
    for (int c = 0; c < K::carried; ++c) {
      if constexpr (!K::is_own_wind) next.fetch_values(slice.arguments.input, c, line);
      next.fetch_values(slice.arguments.output, c, line);
    }
  }

  // Replaces the carried field on a line of the first axis by the result.
  template <class S, int Pitch>
  static WEFT_FUNCTION void integrate_line(const S& slice, Fields<S, Pitch> fields, int line) {
    using First = typename S::template Along<0>;
    const auto refine = [&](auto matrix, const auto* array) {
      return slice.template apply<K::fine>(matrix, First::load(array, line));
    };
    Array<Array<typename S::T, K::fine>, S::dim> wind;
    WEFT_ROLLED
    for (int a = 0; a < S::dim; ++a) wind[a] = refine(slice.basis.interpolation, fields.wind(a));
    WEFT_ROLLED
    for (int c = 0; c < K::carried; ++c) {
      auto sum = refine(slice.basis.slope, fields.carried(c));
      WEFT_UNROLL
      for (int i = 0; i < K::fine; ++i) sum[i] *= wind[0][i];
      WEFT_UNROLL
      for (int a = 1; a < S::dim; ++a) {
        const auto slope = refine(slice.basis.interpolation, fields.slope(a, c));
        WEFT_UNROLL
        for (int i = 0; i < K::fine; ++i) sum[i] += wind[a][i] * slope[i];
      }
      First::store(fields.carried(c), line, slice.apply(slice.basis.projection, sum));
    }
  }
};

// output = the largest Σ |u·∇r| / Δr on each line of each element.
struct CourantRate {
  template <class S>
  using Local = Nothing;

  template <class S>
  static WEFT_FUNCTION void apply(Team team, const S& slice, Local<S>& /*local*/) {
    using T = typename S::T;
    // Half the distance between a node's neighbours, or all of it to the only one.
    const auto inverse_spacing = [&](int i) {
      const int before = i > 0 ? i - 1 : i;
      const int after = i < S::points - 1 ? i + 1 : i;
      return (after - before) / (slice.basis.nodes[after] - slice.basis.nodes[before]);
    };
    team.phase<S::lines>([&](int line) {
      Array<typename S::Real, 3> inverse{
          {0, inverse_spacing(line % S::points), inverse_spacing(line / S::points)}};
      T largest{};
      for_each_contravariant(slice, slice.arguments.input, line,
                             [&](int i, const auto&, const auto& wind, T jacobian) {
                               inverse[0] = inverse_spacing(i);
                               T rate{};
                               WEFT_UNROLL
                               for (int a = 0; a < S::dim; ++a)
                                 rate += magnitude(wind[a]) * inverse[a];
                               largest = larger(largest, rate / jacobian);
                             });
      S::Pack::store(slice.local(slice.arguments.output, 0, line, S::lines), largest);
    });
  }
};

}  // namespace weft::kernel
