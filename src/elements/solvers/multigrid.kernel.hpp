// The kernels of a multigrid cycle: transfers between orders, and the smoother.
#pragma once

#include "elements/operators/element.kernel.hpp"

namespace weft::kernel {

// output += the basis's interpolation, along every axis, of an input with From points on each.
template <int From, int To>
struct Transfer {
  template <class S>
  using Local = Array<Array<typename S::T, power_of(From > To ? From : To, S::dim)>, 2>;

  template <class S>
  static WEFT_FUNCTION void apply(Team team, const S& slice, Local<S>& work) {
    for (int c = 0; c < slice.arguments.components; ++c) apply_to(c, team, slice, work);
  }

  template <class S>
  static WEFT_FUNCTION void apply_to(int c, Team team, const S& slice, Local<S>& work) {
    constexpr int last_stride = power_of(To, S::dim - 1);
    const auto transfer = [&](const auto& values) {
      return slice.template apply<To>(slice.basis.interpolation, values);
    };
    auto& first = work[0];
    auto& second = work[1];

    team.phase<power_of(From, S::dim - 1)>([&](int line) {
      Lines<To, 1>::store(first.values, line,
                          transfer(slice.template read<Lines<From, 1>>(c, line)));
    });
    if constexpr (S::dim == 3) {
      team.phase<To * From>([&](int line) {
        Lines<To, To>::store(second.values, line,
                             transfer(Lines<From, To>::load(first.values, line)));
      });
    }
    team.phase<last_stride>([&](int line) {
      const auto values =
          Lines<From, last_stride>::load(S::dim == 3 ? second.values : first.values, line);
      slice.template write<Lines<To, last_stride>>(c, line, transfer(values));
    });
  }
};

// output += factor × each element's own solution, by fast diagonalisation (Lynch, Rice & Thomas
// 1964), on the box that best resembles it. For each axis, an element's data holds eigenvectors and
// then eigenvalues.
struct LocalSolve {
  template <class S>
  using Local = Nodal<S>;

  template <class S>
  static WEFT_FUNCTION void apply(Team team, const S& slice, Local<S>& work) {
    using First = typename S::template Along<0>;
    using Middle = typename S::template Along<1>;
    constexpr int n = S::points;
    const auto data = slice.element_data();
    const auto eigenvalue = [&](int axis, int mode) {
      return data((axis * (n + 1) + n) * n + mode);
    };
    const auto transform = [&](int axis, bool to_modes, const typename S::Line& x) {
      const auto entry = [&](int i, int j) {
        return data(axis * (n + 1) * n + (to_modes ? i * n + j : j * n + i));
      };
      typename S::Line y;
      WEFT_UNROLL
      for (int i = 0; i < n; ++i) {
        y[i] = entry(i, 0) * x[0];
        WEFT_UNROLL
        for (int j = 1; j < n; ++j) y[i] += entry(i, j) * x[j];
      }
      return y;
    };
    const auto transform_middle = [&](bool to_modes, int first) {
      team.phase<S::dim == 3 ? S::block : 0>([&](int i) {
        Middle::store(work.values, first + i,
                      transform(1, to_modes, Middle::load(work.values, first + i)));
      });
    };
    const auto solve_line = [&](int line) {
      auto modes = transform(0, true, First::load(work.values, line));
      auto across = eigenvalue(1, line % n);
      if constexpr (S::dim == 3) across += eigenvalue(2, line / n);
      WEFT_UNROLL
      for (int i = 0; i < n; ++i) modes[i] *= slice.arguments.factor / (across + eigenvalue(0, i));
      First::store(work.values, line, transform(0, false, modes));
    };

    team.phase<S::lines>([&](int line) {
      LastAxis<S>::store(work.values, line,
                         transform(S::dim - 1, true, slice.template read<LastAxis<S>>(0, line)));
    });
    WEFT_ROLLED
    for (int first = 0; first < S::lines; first += S::block) {
      transform_middle(true, first);
      team.phase<S::block>([&](int i) { solve_line(first + i); });
      transform_middle(false, first);
    }
    team.phase<S::lines>([&](int line) {
      slice.template write<LastAxis<S>>(
          0, line, transform(S::dim - 1, false, LastAxis<S>::load(work.values, line)));
    });
  }
};

// z += factor W r
struct WeightedProposal {
  float* proposal;
  const float* weights;
  const float* residual;
  float factor;

  WEFT_FUNCTION void operator()(Index i) const { proposal[i] += factor * weights[i] * residual[i]; }
};

// d = W r, to be restricted. A GPU also clears the coarser residual, which spares it a launch.
struct WeighResidual {
  float* weighed;
  const float* weights;
  const float* residual;
  float* coarse;
  Index coarse_size;

  WEFT_FUNCTION void operator()(Index i) const {
    weighed[i] = weights[i] * residual[i];
    if (sub_group_width > 0 && i < coarse_size) coarse[i] = 0;
  }
};

struct PickValues {
  float* picked;
  const float* values;
  const int* places;

  WEFT_FUNCTION void operator()(Index i) const { picked[i] = values[places[i]]; }
};

// d = keep d + gain W z, x += d; clears z for the next operator to add to.
struct SmoothingStep {
  float* solution;
  float* direction;
  float* proposal;
  const float* weights;
  float keep;
  float gain;
  bool is_first;  // Then x starts from zero.

  WEFT_FUNCTION void operator()(Index i) const {
    const float step = keep * direction[i] + gain * weights[i] * proposal[i];
    direction[i] = step;
    const float earlier = solution[i];
    solution[i] = (is_first ? 0 : earlier) + step;
    proposal[i] = 0;
  }
};

}  // namespace weft::kernel
