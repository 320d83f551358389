// A sweep on a GPU: one kernel for the points of a box, and another for those of a face.
#pragma once

#include "grids/sweeps/sweep.kernel.hpp"

namespace weft::kernel {

// A work-item takes Column points along the last axis, whose differences share most of their reads.
template <class Program, int Column>
struct GpuSweep : SweepArguments {
  static constexpr int last = Program::dimension - 1;

  WEFT_FUNCTION void operator()(Index item) const {
    const GridShape fixed = Program::shape(shape);
    GridBox columns = box;
    columns.high[last] = box.low[last] + (box.size(last) + Column - 1) / Column;
    at_point_of(columns, item, [&](int i, int j, int k) {
      int at[3] = {i, j, k};
      at[last] += (at[last] - box.low[last]) * (Column - 1);
      const int count = box.high[last] - at[last] < Column ? box.high[last] - at[last] : Column;
      bool is_plain = count == Column;
      WEFT_UNROLL
      for (int axis = 0; axis <= last; ++axis) {
        const int index = first[axis] + at[axis];
        is_plain = is_plain && index >= fixed.edge[axis] &&
                   index + (axis == last ? Column : 1) <= fixed.points[axis] - fixed.edge[axis];
      }
      if (is_plain) {
        compute<Column>(GridSite<Program, 1, false>::at(*this, fixed, at[0], at[1], at[2]));
      } else {
        const auto site = GridSite<Program, 1, true>::at(*this, fixed, at[0], at[1], at[2]);
        WEFT_ROLLED
        for (int n = 0; n < count; ++n) compute<1>(site.template moved<last>(n));
      }
    });
  }

  template <int Points>
  static WEFT_FUNCTION void compute(const auto& site) {
    double out[Points][Program::outputs];
    WEFT_UNROLL
    for (int n = 0; n < Points; ++n) Program::evaluate(site.template moved<last>(n), out[n]);
    WEFT_UNROLL
    for (int n = 0; n < Points; ++n) {
      WEFT_UNROLL
      for (int c = 0; c < Program::outputs; ++c)
        *site.template moved<last>(n).address(c) = out[n][c];
    }
  }
};

template <class Program>
struct GpuConditions : SweepArguments {
  WEFT_FUNCTION void operator()(Index item) const {
    at_point_of(box, item, [&](int i, int j, int k) {
      for_each_face<Program>([&]<int Face>(Count<Face>) {
        if (Face == face) impose_at<Program, Face>(*this, shape, i, j, k);
      });
    });
  }
};

}  // namespace weft::kernel
