// A sweep on a CPU: one thread computes a box a pack at a time, then imposes its conditions.
//
// The instructions that compute a point depend on where it is in the block and never on the box, so
// tiles do not change a bit of the answer.
#pragma once

#include "grids/sweeps/sweep.kernel.hpp"

namespace weft::kernel {

#ifdef __AVX__
// Past the caches, without first reading the line.
template <class T>
WEFT_FUNCTION void stream(double* to, T pack) {
  asm("vmovntpd %1, %0" : "=m"(*reinterpret_cast<T*>(to)) : "x"(pack));
}

// Fronts decay through the subnormal numbers, each of which can take a hundred cycles.
class SweepMode {
 public:
  SweepMode() { __builtin_ia32_ldmxcsr(earlier_ | 0x8040U); }
  SweepMode(const SweepMode&) = delete;
  SweepMode& operator=(const SweepMode&) = delete;
  ~SweepMode() { __builtin_ia32_ldmxcsr(earlier_); }
  static void finish_streaming() { __builtin_ia32_sfence(); }

 private:
  unsigned earlier_ = __builtin_ia32_stmxcsr();
};
#else
template <class T>
WEFT_FUNCTION void stream(double* to, T pack) {
  __builtin_memcpy(to, &pack, sizeof pack);
}
struct SweepMode {
  static void finish_streaming() {}
};
#endif

// Along x, the box starts at a line, and ends at one or with the row. Likewise along the last axis
// at a multiple of Column: so many rows go together, since their differences share most of their
// reads. In 1D, the packs of a line do.
template <class Program, int Width, int Column, bool Streams>
struct CpuBox : SweepArguments {
  static constexpr int last = Program::dimension - 1;
  // The points along x that go together, and the step from one member of a column to the next.
  static constexpr int stretch = last == 0 ? Column * Width : Width;
  static constexpr int apart = last == 0 ? Width : 1;

  WEFT_FUNCTION void sweep(const char* wrapped, const ArraysAhead& wanted) const {
    [[maybe_unused]] const SweepMode mode;
    RowsAhead ahead(wanted, box.size(1) * box.size(2) / (last > 0 ? Column : 1), box.low[0]);
    for (int k = box.low[2]; k < box.high[2]; k += last == 2 ? Column : 1) {
      for (int j = box.low[1]; j < box.high[1]; j += last == 1 ? Column : 1) {
        ahead.take_turn(shape.stride);
        sweep_rows(j, k, ahead);
      }
    }
    if constexpr (Streams) SweepMode::finish_streaming();

    for_each_face<Program>([&]<int Face>(Count<Face>) {
      const GridBox part = on_face(*this, Face);
      if (part.is_empty()) return;
      for (int k = part.low[2]; k < part.high[2]; ++k) {
        for (int j = part.low[1]; j < part.high[1]; ++j) {
          for (int i = part.low[0]; i < part.high[0]; ++i) {
            impose_at<Program, Face>(*this, shape, i, j, k);
            asm volatile("");  // Vectorised, a point's rounding might depend on the box.
          }
        }
      }
    });
    if constexpr (Program::dimension == 3) wrap_rows(wrapped);
  }

  WEFT_FUNCTION void sweep_rows(int j, int k, const RowsAhead& ahead) const {
    const auto is_plain = [&](int axis, int i) {
      return first[axis] + i >= shape.edge[axis] &&
             first[axis] + i < shape.points[axis] - shape.edge[axis];
    };
    // The packs that need only central differences along x.
    int from = (shape.edge[0] - first[0] + stretch - 1) & -stretch;
    int to =
        shape.edge[0] == 0 ? box.high[0] : (shape.points[0] - shape.edge[0] - first[0]) & -stretch;
    if (from < box.low[0]) from = box.low[0];
    if (to > box.high[0]) to = box.high[0];

    const int row = last == 2 ? k : j;
    const int left = last == 0 ? 1 : box.high[last] - row;
    const int rows = left < Column ? left : Column;
    const bool are_plain = last == 0 || (rows == Column && is_plain(1, j) && is_plain(2, k) &&
                                         is_plain(last, row + Column - 1));
    for (int i = from; i < to && are_plain; i += stretch) {
      auto site = GridSite<Program, Width, false>::at(*this, shape, i, j, k);
      site.is_shared = last > 0 && Column == 2;  // The registers could not hold a longer one.
      if (stretch >= line_points || i % line_points == 0) ahead.ask_for(i);
      compute<Column>(site);
    }
    if constexpr (Program::bounded != 0 || (Column > 1 && last > 0)) {
      WEFT_ROLLED
      for (int n = 0; n < rows; ++n) {
        for (int i = box.low[0]; i < box.high[0]; i += Width) {
          if (are_plain && i == from && from < to) i = to;
          if (i >= box.high[0]) break;
          compute<1>(
              GridSite<Program, Width, true>::at(*this, shape, i, j, k).template moved<last>(n));
        }
      }
    }
  }

  template <int Rows, class S>
  static WEFT_FUNCTION void compute(const S& site) {
    typename S::T out[Rows][Program::outputs];
    WEFT_UNROLL
    for (int n = 0; n < Rows; ++n) Program::evaluate(site.template moved<last>(n * apart), out[n]);
    WEFT_UNROLL
    for (int n = 0; n < Rows; ++n) {
      WEFT_UNROLL
      for (int c = 0; c < Program::outputs; ++c) {
        double* to = site.template moved<last>(n * apart).address(c);
        if constexpr (Streams) {
          stream(to, out[n][c]);
        } else {
          Simd<double, Width>::store(to, out[n][c]);
        }
      }
    }
  }

  WEFT_FUNCTION void wrap_rows(const char* wrapped) const {
    const int n = shape.points[0];
    for (int c = 0; c < Program::outputs; ++c) {
      for (int k = box.low[2]; k < box.high[2] && wrapped[c] > 0; ++k) {
        for (int j = box.low[1]; j < box.high[1]; ++j) {
          double* row = arrays[c] + j * shape.stride[1] + k * shape.stride[2];
          for (int i = 0; i < wrapped[c]; ++i) {
            row[n + i] = row[i];
            row[-1 - i] = row[n - 1 - i];
          }
        }
      }
    }
  }
};

// A tile may take less than a microsecond, so it copies only the arguments that it uses. With its
// own copies, the compiler knows that no store changes them.
template <class Program, int Width, int Column, bool Streams>
struct CpuSweep : CpuSweepArguments {
  WEFT_FUNCTION void operator()(Index /*item*/) const {
    CpuBox<Program, Width, Column, Streams> own;
    own.box = box;
    own.shape = Program::shape(all->shape);
    own.time = all->time;
    own.time_of_conditions = all->time_of_conditions;
    WEFT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      own.first[axis] = all->first[axis];
      WEFT_UNROLL
      for (int kind = 0; kind < closure_kinds; ++kind) {
        if ((Program::closures >> kind & 1) != 0)
          own.closures[kind][axis] = all->closures[kind][axis];
      }
    }
    WEFT_UNROLL
    for (int k = 0; k < Program::parameters; ++k) own.parameters[k] = all->parameters[k];
    WEFT_UNROLL
    for (int k = 0; k < Program::arrays; ++k) own.arrays[k] = all->arrays[k];
    own.sweep(wrapped, ahead);
  }
};

}  // namespace weft::kernel
