// Ways for a work-group to multiply every line of an array in local memory by one small matrix.
//
// Each has contract<Shape>(item, matrix, in, out), which sets or adds to `out`. The caller passes a
// barrier before `out` is read.
#pragma once

#include "elements/operators/lines.kernel.hpp"
#include "kernel/group.hpp"
#include "kernel/matrix_units.hpp"

namespace weft::kernel {

// Count lines of Columns values, Stride apart, become lines of Rows values. The matrix is by rows.
template <int Rows, int Columns, int Stride, int Count, bool Adds = false>
struct Contraction {
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int stride = Stride;
  static constexpr int count = Count;
  using In = Lines<Columns, Stride>;
  using Out = Lines<Rows, Stride>;

  template <class Real>
  static WEFT_FUNCTION void deliver(Real& out, Real value) {
    out = Adds ? out + value : value;
  }
};

// One work-item for each result, in chunks of the group's size.
template <int GroupSize>
struct OnThreads {
  static constexpr int group_size = GroupSize;

  template <class C, class Real>
  static WEFT_FUNCTION void contract(WorkItem item, const Real* matrix, const Real* in, Real* out) {
    for (unsigned node = item.local(); node < C::count * C::rows; node += GroupSize) {
      const Real* row = matrix + node / C::stride % C::rows * C::columns;
      const Real* line =
          in + node / (C::stride * C::rows) * C::stride * C::columns + node % C::stride;
      Real sum = 0;
      WEFT_UNROLL
      for (int j = 0; j < C::columns; ++j) sum += row[j] * line[j * C::stride];
      C::deliver(out[node], sum);
    }
  }
};

// A matrix unit adds the product of a height × 4 tile and a 4 × size tile to a third, all spread
// over a sub-group. A lane holds entry (across % height, depth) of the first and (depth, across) of
// the second.
struct TensorCore {
  static constexpr int width = 32;
  static constexpr int size = 8;
  static constexpr int height = size;

  static WEFT_FUNCTION int across(int lane) { return lane / 4; }
  static WEFT_FUNCTION int depth(int lane) { return lane % 4; }
  static WEFT_FUNCTION int result_row(int lane, int /*i*/) { return lane / 4; }
  static WEFT_FUNCTION int result_column(int lane, int i) { return lane % 4 * 2 + i; }
  static WEFT_FUNCTION void multiply_add(double a, double b, Array<double, 2>& c) {
    mma_m8n8k4(a, b, c);
  }
};

template <class Real>
struct MatrixCore {
  static constexpr int width = 64;
  static constexpr int size = 16;
  static constexpr int height = size;

  static WEFT_FUNCTION int across(int lane) { return lane % 16; }
  static WEFT_FUNCTION int depth(int lane) { return lane / 16; }
  static WEFT_FUNCTION int result_row(int lane, int i) {
    return sizeof(Real) == 8 ? 4 * i + lane / 16 : lane / 16 * 4 + i;
  }
  static WEFT_FUNCTION int result_column(int lane, int /*i*/) { return lane % 16; }
  static WEFT_FUNCTION void multiply_add(Real a, Real b, Array<Real, 4>& c) {
    mfma_16x16x4(a, b, c);
  }
};

// Four small products side by side, with the same first tile. Short lines leave less of it empty.
struct SmallMatrixCore : MatrixCore<double> {
  static constexpr int height = 4;

  static WEFT_FUNCTION void multiply_add(double a, double b, Array<double, 1>& c) {
    mfma_4x4x4(a, b, c[0]);
  }
};

// The sub-groups take turns at the tiles. Short lines would leave most of a tile empty, so several
// are stacked in each column, and the matrix is repeated along the diagonal.
template <class Unit, int SubGroups>
struct OnMatrixUnits {
  static constexpr int group_size = Unit::width * SubGroups;

  template <class C, class Real>
  static WEFT_FUNCTION void contract(WorkItem item, const Real* matrix, const Real* in, Real* out) {
    constexpr int stacked = C::rows < Unit::height ? Unit::height / C::rows : 1;
    constexpr int results = Unit::height * Unit::size / Unit::width;
    constexpr int steps = (stacked * C::columns + 3) / 4;
    constexpr int tiles = (C::count + stacked * Unit::size - 1) / (stacked * Unit::size);
    const int lane = item.sub_group().lane();

    WEFT_UNROLL
    for (int top = 0; top < stacked * C::rows; top += Unit::height) {
      Array<Real, steps> entries;
      WEFT_UNROLL
      for (int step = 0; step < steps; ++step) {
        const int row = top + Unit::across(lane) % Unit::height;
        const int k = 4 * step + Unit::depth(lane);
        const bool on_diagonal = row / C::rows == k / C::columns && row < stacked * C::rows;
        entries[step] = on_diagonal ? matrix[row % C::rows * C::columns + k % C::columns] : 0;
      }
      for (int tile = item.sub_group().index(); tile < tiles; tile += SubGroups) {
        // The line in a column's given block, or -1 for padding.
        const auto line_at = [&](int column, int block) {
          const int line = (tile * stacked + block) * Unit::size + column;
          return block < stacked && line < C::count ? line : -1;
        };
        Array<Real, results> sums{};
        WEFT_UNROLL
        for (int step = 0; step < steps; ++step) {
          const int k = 4 * step + Unit::depth(lane);
          const int line = line_at(Unit::across(lane), k / C::columns);
          Unit::multiply_add(entries[step], line < 0 ? 0 : in[C::In::node(line, k % C::columns)],
                             sums);
        }
        WEFT_UNROLL
        for (int i = 0; i < results; ++i) {
          const int row = top + Unit::result_row(lane, i);
          const int line = line_at(Unit::result_column(lane, i), row / C::rows);
          if (line >= 0) C::deliver(out[C::Out::node(line, row % C::rows)], sums[i]);
        }
      }
    }
  }
};

}  // namespace weft::kernel
