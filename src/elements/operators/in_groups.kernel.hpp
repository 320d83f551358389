// Applies a small matrix along each axis of an element on a GPU. A group takes several elements,
// with a work-item for each line, and keeps their values and their matrices in local memory.
#pragma once

#include "elements/operators/gpu_element.kernel.hpp"

namespace weft::kernel {

// A work-item's place in its element's values. The rows are of odd length, so that neighbours use
// different banks along every axis.
template <class Real, int Dim, int Side>
struct OwnLines {
  static constexpr int pitch = Side | 1;
  using Values = Array<Real, pitch * power_of(Side, Dim - 1)>;

  // Whether its line lies within so many points across, along the first and the second other axis.
  [[nodiscard]] WEFT_FUNCTION bool is_within(int first, int second) const {
    return a < first && b < second;
  }
  template <int Length>
  [[nodiscard]] WEFT_FUNCTION Array<Real, Length> load(int axis) const {
    Array<Real, Length> line;
    WEFT_UNROLL
    for (int i = 0; i < Length; ++i) line[i] = values[place(axis, i)];
    return line;
  }
  template <int Length>
  WEFT_FUNCTION void store(int axis, const Array<Real, Length>& line) const {
    WEFT_UNROLL
    for (int i = 0; i < Length; ++i) values[place(axis, i)] = line[i];
  }
  [[nodiscard]] WEFT_FUNCTION int place(int axis, int i) const {
    if (axis == 0) return i + pitch * (a + Side * b);
    return a + pitch * (axis == 1 ? i + Side * b : b + Side * i);
  }

  Values& values;
  int a;
  int b;
};

template <int Rows, int Columns, class Real>
WEFT_FUNCTION Array<Real, Rows> times(const Real* matrix, const Array<Real, Columns>& x,
                                      bool transposed = false) {
  Array<Real, Rows> y{};
  WEFT_UNROLL
  for (int i = 0; i < Rows; ++i) {
    WEFT_UNROLL
    for (int j = 0; j < Columns; ++j)
      y[i] += matrix[transposed ? j * Rows + i : i * Columns + j] * x[j];
  }
  return y;
}

// As Transfer, in elements/solvers/multigrid.kernel.hpp.
template <int From, int To>
struct TransferInGroups {
  static constexpr int side = From > To ? From : To;
  static WEFT_FUNCTION constexpr int table_size(int /*dim*/) { return From * To; }
  static WEFT_FUNCTION auto table(const auto& arguments, const auto& /*element*/) {
    return arguments.basis.interpolation.entries;
  }

  template <class E, class Real>
  static WEFT_FUNCTION void apply(WorkItem item, const ElementArguments<Real>& arguments, int run,
                                  const Real* matrix, const auto& lines) {
    constexpr int last = E::dim - 1;
    const GpuElement<Real, E::dim, From> source(arguments, run);
    const auto along = [&](int axis, int first, int second) {
      item.barrier();
      if (lines.is_within(first, second))
        lines.store(axis, times<To>(matrix, lines.template load<From>(axis)));
    };
    WEFT_ROLLED
    for (int c = 0; c < arguments.components; ++c) {
      if (lines.is_within(From, From)) {
        Array<Real, From> column;
        WEFT_UNROLL
        for (int k = 0; k < From; ++k)
          column[k] = source.read(c, lines.a + From * lines.b + k * power_of(From, last));
        lines.store(last, times<To>(matrix, column));
      }
      if constexpr (E::dim == 3) along(1, From, To);
      along(0, To, To);
      item.barrier();
      if (lines.is_within(To, To))
        E(arguments, run)
            .write_line(c, lines.a + To * lines.b, E::lines, lines.template load<To>(last));
    }
  }
};

// As LocalSolve, there.
template <int Points>
struct LocalSolveInGroups {
  static constexpr int side = Points;
  static WEFT_FUNCTION constexpr int table_size(int dim) { return dim * (side + 1) * side; }
  static WEFT_FUNCTION auto table(const auto& /*arguments*/, const auto& element) {
    return element.geometry();
  }

  template <class E, class Real>
  static WEFT_FUNCTION void apply(WorkItem item, const ElementArguments<Real>& arguments, int run,
                                  const Real* table, const auto& lines) {
    constexpr int n = side;
    constexpr int last = E::dim - 1;
    const E element(arguments, run);
    const int place = lines.a + n * lines.b;
    const auto modes = [&](int axis) { return table + axis * (n + 1) * n; };
    const auto eigenvalue = [&](int axis, int mode) { return modes(axis)[n * n + mode]; };
    const auto transformed = [&](int axis, bool is_back) {
      item.barrier();
      return times<n>(modes(axis), lines.template load<n>(axis), is_back);
    };

    Array<Real, n> column;
    WEFT_UNROLL
    for (int k = 0; k < n; ++k) column[k] = element.read(0, place + k * E::lines);
    lines.store(last, times<n>(modes(last), column));
    if constexpr (E::dim == 3) lines.store(1, transformed(1, false));
    Array<Real, n> row = transformed(0, false);
    const Real across = eigenvalue(1, lines.a) + (E::dim == 3 ? eigenvalue(2, lines.b) : 0);
    WEFT_UNROLL
    for (int i = 0; i < n; ++i) row[i] *= arguments.factor / (across + eigenvalue(0, i));
    lines.store(0, times<n>(modes(0), row, true));
    if constexpr (E::dim == 3) lines.store(1, transformed(1, true));
    element.write_line(0, place, E::lines, transformed(last, true));
  }
};

template <class Operator, class E, int Count>
struct LinesInGroups : ElementArguments<typename E::Real> {
  using Real = typename E::Real;
  using Own = OwnLines<Real, E::dim, Operator::side>;
  static constexpr int lines = power_of(Operator::side, E::dim - 1);
  static constexpr int table_size = Operator::table_size(E::dim);
  static constexpr int group_size = Count * lines;

  struct Local {
    Array<Array<Real, table_size>, Count> tables;
    Array<typename Own::Values, Count> values;
  };

  WEFT_FUNCTION void operator()(WorkItem item, Local& local) const {
    const int slot = item.local() / lines;
    const int line = item.local() % lines;
    const int run = static_cast<int>(item.group()) * Count + slot;
    const Real* table = Operator::table(*this, E(*this, run));
    for (int i = line; i < table_size; i += lines) local.tables[slot][i] = table[i];
    item.barrier();
    Operator::template apply<E>(
        item, *this, run, local.tables[slot].values,
        Own{local.values[slot], line % Operator::side, line / Operator::side});
  }
};

}  // namespace weft::kernel
