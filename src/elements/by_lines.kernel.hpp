// Applies a form in phases, each over an element's lines of nodes: the way of a CPU, and open to
// any device.
//
// Slopes along the first axis never reach memory: a line of that axis is finished in registers,
// together with the work at its nodes.
#pragma once

#include "elements/element.kernel.hpp"
#include "elements/forms.kernel.hpp"

namespace weft::kernel {

template <class F>
struct ByLines {
  // For each component, entry 0 holds values, and each other entry a slope or a flux along that
  // axis.
  template <class S>
  using Slopes = Array<Nodal<S>, S::dim>;
  template <class S>
  using Local = Array<Slopes<S>, work_components<F>>;

  template <class S>
  static WEFT_FUNCTION void apply(Team team, const S& slice, Local<S>& work) {
    for (int pass = 0; pass < slice.arguments.components / F::inputs; ++pass) {
      if constexpr (F::is_separable) {
        if (slice.shape() == ElementShape::rectangular) {
          apply_separable(team, slice, work[0], pass);
          continue;
        }
      }
      WEFT_ROLLED
      for (int c = 0; c < F::inputs && F::reads_slopes; ++c) {
        take_slopes(team, slice, work[c], slice.basis.derivative, pass * F::inputs + c);
      }
      team.phase<S::lines>([&](int line) { finish_line(slice, work, pass, line); });
      WEFT_ROLLED
      for (int c = 0; c < F::outputs && F::tests_slopes; ++c) {
        test_fluxes(team, slice, work[c], pass * F::outputs + c);
      }
    }
  }

  template <class S>
  static WEFT_FUNCTION void take_slopes(Team team, const S& slice, Slopes<S>& slopes, auto matrix,
                                        int c) {
    using Last = LastAxis<S>;
    using Middle = typename S::template Along<1>;
    team.phase<S::lines>([&](int line) {
      const auto values = slice.template read<Last, F::input_is_local>(c, line);
      Last::store(slopes[0].values, line, values);
      Last::store(slopes[S::dim - 1].values, line, slice.apply(matrix, values));
    });
    if constexpr (S::dim == 3) {
      team.phase<S::lines>([&](int line) {
        Middle::store(slopes[1].values, line,
                      slice.apply(matrix, Middle::load(slopes[0].values, line)));
      });
    }
  }

  template <class S>
  static WEFT_FUNCTION void finish_line(const S& slice, Local<S>& work, int pass, int line) {
    using First = typename S::template Along<0>;
    using T = typename S::T;
    Array<typename S::Line, F::inputs> read;
    Array<typename S::Line, work_components<F>> along;
    WEFT_ROLLED
    for (int c = 0; c < F::inputs; ++c) {
      if constexpr (F::reads_slopes) {
        along[c] = slice.apply(slice.basis.derivative, First::load(work[c][0].values, line));
      } else {
        read[c] = slice.template read<First, F::input_is_local>(pass * F::inputs + c, line);
      }
    }

    Array<typename S::Line, S::dim> coefficient;
    WEFT_ROLLED
    for (int c = 0; c < F::coefficients; ++c) {
      coefficient[c] = slice.template read_from<First>(slice.arguments.coefficient, c, line);
    }

    Array<typename S::Line, F::outputs> result;
    const auto line_factors = slice.factors(slice.line_weight(line));
    slice.template for_each_geometry<typename F::template Stored<T, S::dim>>(
        line, [&](int i, const auto& geometry) {
          const int node = First::node(line, i);
          Jet<T, S::dim, F::inputs> in{};
          WEFT_UNROLL
          for (int c = 0; c < F::inputs; ++c) {
            in.value[c] = F::reads_slopes ? work[c][0][node] : read[c][i];
            WEFT_UNROLL
            for (int a = 0; a < S::dim && F::reads_slopes; ++a)
              in.slope[c][a] = a == 0 ? along[c][i] : work[c][a][node];
          }
          WEFT_UNROLL
          for (int c = 0; c < F::coefficients; ++c) in.coefficient[c] = coefficient[c][i];
          const auto weight = slice.basis.weights[i];
          const auto out = F::at(
              in, geometry,
              decltype(line_factors){weight * line_factors.plain, weight * line_factors.mass});
          WEFT_UNROLL
          for (int c = 0; c < F::outputs; ++c) {
            result[c][i] = out.value[c];
            WEFT_UNROLL
            for (int a = 0; a < S::dim && F::tests_slopes; ++a)
              (a == 0 ? along[c][i] : work[c][a][node]) = out.slope[c][a];
          }
        });

    WEFT_ROLLED
    for (int c = 0; c < F::outputs; ++c) {
      if constexpr (F::tests_slopes) {
        First::store(work[c][0].values, line,
                     result[c] + slice.apply(slice.basis.derivative_transposed, along[c]));
      } else {
        slice.template write<First, F::output_is_local>(pass * F::outputs + c, line, result[c]);
      }
    }
  }

  template <class S>
  static WEFT_FUNCTION void test_fluxes(Team team, const S& slice, Slopes<S>& fluxes, int c) {
    using Last = LastAxis<S>;
    using Middle = typename S::template Along<1>;
    const auto tested = [&]<class Direction>(Direction, int axis, int line) {
      return Direction::load(fluxes[0].values, line) +
             slice.apply(slice.basis.derivative_transposed,
                         Direction::load(fluxes[axis].values, line));
    };
    if constexpr (S::dim == 3) {
      team.phase<S::lines>(
          [&](int line) { Middle::store(fluxes[0].values, line, tested(Middle{}, 1, line)); });
    }
    team.phase<S::lines>([&](int line) {
      slice.template write<Last, F::output_is_local>(c, line, tested(Last{}, S::dim - 1, line));
    });
  }

  // Helmholtz with right angles: the axes do not couple, and one matrix for each does the work of
  // two.
  template <class S>
  static WEFT_FUNCTION void apply_separable(Team team, const S& slice, Slopes<S>& work, int c) {
    using First = typename S::template Along<0>;
    const auto geometry = Conductance<typename S::T, S::dim>::load(slice.element_data());
    take_slopes(team, slice, work, slice.basis.stiffness, c);
    team.phase<S::lines>([&](int line) {
      auto values = First::load(work[0].values, line);
      const auto along = slice.apply(slice.basis.stiffness, values);
      const auto factors = slice.factors(slice.line_weight(line));
      WEFT_UNROLL
      for (int i = 0; i < S::points; ++i) {
        auto sum = factors.mass * geometry.jacobian * values[i];
        WEFT_UNROLL
        for (int a = 0; a < S::dim; ++a) {
          sum += factors.plain * geometry.entries[a] *
                 (a == 0 ? along[i] : work[a][First::node(line, i)]);
        }
        values[i] = slice.basis.weights[i] * sum;
      }
      slice.template write<First, F::output_is_local>(c, line, values);
    });
  }
};

}  // namespace weft::kernel
