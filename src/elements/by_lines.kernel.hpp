// Applies a form in phases, each over an element's lines of nodes: the way of a CPU, and open to
// any device.
//
// Slopes along the first axis never reach memory: a line of that axis is finished in registers,
// together with the work at its nodes. Those along the middle axis are kept for one block of lines.
#pragma once

#include "elements/element.kernel.hpp"
#include "elements/forms.kernel.hpp"

namespace weft::kernel {

// With Ahead, every line asks the caches for a share of what comes later, so that memory does not
// idle in the phases that need nothing from it.
template <class F, bool Ahead = false>
struct ByLines {
  // For each component, entry 0 holds values, and each other entry a slope or a flux along that
  // axis.
  template <class S>
  using Slopes = Array<Nodal<S>, S::dim>;
  template <class S>
  using Local = Array<Slopes<S>, work_components<F>>;
  template <class S>
  using Stored = typename F::template Stored<typename S::T, S::dim>;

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
        take_last_slopes(team, slice, work[c], slice.basis.derivative, pass * F::inputs + c);
      }
      WEFT_ROLLED
      for (int first = 0; first < S::lines; first += S::block) {
        WEFT_ROLLED
        for (int c = 0; c < F::inputs && F::reads_slopes; ++c) {
          take_middle_slopes<S>(team, work[c], slice.basis.derivative, first);
        }
        team.phase<S::block>([&](int i) { finish_line(slice, work, pass, first, first + i); });
        WEFT_ROLLED
        for (int c = 0; c < F::outputs && F::tests_slopes; ++c) {
          test_middle_fluxes(team, slice, work[c], first);
        }
      }
      WEFT_ROLLED
      for (int c = 0; c < F::outputs && F::tests_slopes; ++c) {
        test_last_fluxes(team, slice, work[c], pass * F::outputs + c);
      }
    }
  }

  // An element's geometry is asked for in equal parts: while the element before it is written,
  // while it is read, and while its first lines are finished.
  static constexpr int part_while_reading = F::tests_slopes ? 1 : 0;
  static constexpr int part_while_finishing = part_while_reading + (F::reads_slopes ? 1 : 0);

  template <class S>
  static WEFT_FUNCTION void fetch_geometry(const S& slice, int part, int line) {
    slice.template fetch_geometry<Stored<S>, (part_while_finishing + 1) * S::lines>(
        part * S::lines + line);
  }

  template <class S>
  static WEFT_FUNCTION void fetch_fields(const S& slice, int pass, int line) {
    if constexpr (Ahead && !F::input_is_local) {
      const S next = slice.next();
      if (pass == 0) next.next().next().fetch_table(line);
      for (int c = 0; c < F::inputs; ++c)
        next.fetch_values(slice.arguments.input, pass * F::inputs + c, line);
      for (int c = 0; c < F::outputs; ++c)
        next.fetch_values(slice.arguments.output, pass * F::outputs + c, line);
    }
  }

  template <class S>
  static WEFT_FUNCTION void take_last_slopes(Team team, const S& slice, Slopes<S>& slopes,
                                             auto matrix, int c) {
    using Last = LastAxis<S>;
    team.phase<S::lines>([&](int line) {
      if constexpr (Ahead) {
        if (c == 0) fetch_geometry(slice, part_while_reading, line);
      }
      const auto values = slice.template read<Last, F::input_is_local>(c, line);
      Last::store(slopes[0].values, line, values);
      Last::store(slopes[S::dim - 1].values, line, slice.apply(matrix, values));
    });
  }

  template <class S>
  static WEFT_FUNCTION void take_middle_slopes(Team team, Slopes<S>& slopes, auto matrix,
                                               int first) {
    using Middle = typename S::template Along<1>;
    team.phase<S::dim == 3 ? S::block : 0>([&](int i) {
      Middle::store(slopes[1].values, i,
                    S::apply(matrix, Middle::load(slopes[0].values, first + i)));
    });
  }

  // Where a node's slope along an axis is, in the block that starts with the line `first`.
  template <class S>
  static WEFT_FUNCTION int place(int axis, int node, int first) {
    return axis == 1 ? node - first * S::points : node;
  }

  template <class S>
  static WEFT_FUNCTION void finish_line(const S& slice, Local<S>& work, int pass, int first,
                                        int line) {
    using First = typename S::template Along<0>;
    using T = typename S::T;
    if constexpr (Ahead) {
      if (pass == 0) fetch_geometry(slice, part_while_finishing, line);
    }
    fetch_fields(slice, pass, line);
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
    slice.template for_each_geometry<Stored<S>>(line, [&](int i, const auto& geometry) {
      const int node = First::node(line, i);
      Jet<T, S::dim, F::inputs> in{};
      WEFT_UNROLL
      for (int c = 0; c < F::inputs; ++c) {
        in.value[c] = F::reads_slopes ? work[c][0][node] : read[c][i];
        WEFT_UNROLL
        for (int a = 0; a < S::dim && F::reads_slopes; ++a)
          in.slope[c][a] = a == 0 ? along[c][i] : work[c][a][place<S>(a, node, first)];
      }
      WEFT_UNROLL
      for (int c = 0; c < F::coefficients; ++c) in.coefficient[c] = coefficient[c][i];
      const auto weight = slice.basis.weights[i];
      const auto out =
          F::at(in, geometry,
                decltype(line_factors){weight * line_factors.plain, weight * line_factors.mass});
      WEFT_UNROLL
      for (int c = 0; c < F::outputs; ++c) {
        result[c][i] = out.value[c];
        WEFT_UNROLL
        for (int a = 0; a < S::dim && F::tests_slopes; ++a)
          (a == 0 ? along[c][i] : work[c][a][place<S>(a, node, first)]) = out.slope[c][a];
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
  static WEFT_FUNCTION void test_middle_fluxes(Team team, const S& slice, Slopes<S>& fluxes,
                                               int first) {
    using Middle = typename S::template Along<1>;
    team.phase<S::dim == 3 ? S::block : 0>([&](int i) {
      const auto tested =
          slice.apply(slice.basis.derivative_transposed, Middle::load(fluxes[1].values, i));
      Middle::store(fluxes[0].values, first + i,
                    Middle::load(fluxes[0].values, first + i) + tested);
    });
  }

  template <class S>
  static WEFT_FUNCTION void test_last_fluxes(Team team, const S& slice, Slopes<S>& fluxes, int c) {
    using Last = LastAxis<S>;
    const S next = slice.next();
    const bool is_last = c + 1 == slice.arguments.components / F::inputs * F::outputs;
    team.phase<S::lines>([&](int line) {
      if constexpr (Ahead) {
        if (is_last) fetch_geometry(next, 0, line);
      }
      const auto tested = slice.apply(slice.basis.derivative_transposed,
                                      Last::load(fluxes[S::dim - 1].values, line));
      slice.template write<Last, F::output_is_local>(c, line,
                                                     Last::load(fluxes[0].values, line) + tested);
    });
  }

  // Helmholtz with right angles: the axes do not couple, and one matrix for each does the work of
  // two.
  template <class S>
  static WEFT_FUNCTION void apply_separable(Team team, const S& slice, Slopes<S>& work, int c) {
    using First = typename S::template Along<0>;
    const auto geometry = Conductance<typename S::T, S::dim>::load(slice.element_data());
    take_last_slopes(team, slice, work, slice.basis.stiffness, c);
    WEFT_ROLLED
    for (int first = 0; first < S::lines; first += S::block) {
      take_middle_slopes<S>(team, work, slice.basis.stiffness, first);
      team.phase<S::block>([&](int item) {
        const int line = first + item;
        fetch_fields(slice, c, line);
        auto values = First::load(work[0].values, line);
        const auto along = slice.apply(slice.basis.stiffness, values);
        const auto factors = slice.factors(slice.line_weight(line));
        WEFT_UNROLL
        for (int i = 0; i < S::points; ++i) {
          auto sum = factors.mass * geometry.jacobian * values[i];
          WEFT_UNROLL
          for (int a = 0; a < S::dim; ++a) {
            sum += factors.plain * geometry.entries[a] *
                   (a == 0 ? along[i] : work[a][place<S>(a, First::node(line, i), first)]);
          }
          values[i] = slice.basis.weights[i] * sum;
        }
        slice.template write<First, F::output_is_local>(c, line, values);
      });
    }
  }
};

}  // namespace weft::kernel
