// A pass of a solve by fast diagonalisation on a GPU. A group takes a few lines, and each work-item
// one row of the axis's dense matrix for all of them.
#pragma once

#include "elements/solvers/tensor_solver.kernel.hpp"
#include "kernel/group.hpp"

namespace weft::kernel {

inline constexpr int lines_in_group = 8;

// A group has Size work-items, at least as many as a line has nodes. The transform is one block,
// stored by columns.
template <int Size>
struct TransformLinesInGroups : LineArguments {
  using Row = Array<double, lines_in_group>;
  using Local = Array<Row, Size>;
  static constexpr int group_size = Size;

  WEFT_FUNCTION void operator()(WorkItem item, Local& work) const {
    const int size = transform.nodes;
    const bool is_idle = item.local() >= size;
    // Idle work-items repeat the last row, and idle lines the last line, so that all take the same
    // way to each barrier.
    const int i = is_idle ? size - 1 : item.local();
    const Index first = item.group() * lines_in_group;
    const auto line = [&](int j) { return first + j < lines ? first + j : lines - 1; };
    const bool solves = line_eigenvalues != nullptr;

    Row row;
    WEFT_UNROLL
    for (int j = 0; j < lines_in_group; ++j) row[j] = values[places[line(j) * size + i]];
    work[item.local()] = row;
    item.barrier();
    row = product(work, is_to_modes ? transform.to_modes : transform.to_nodes, i, size);
    WEFT_UNROLL
    for (int j = 0; j < lines_in_group && solves; ++j) {
      const double sum = scale * (transform.eigenvalues[i] + line_eigenvalues[line(j)]) + shift;
      row[j] = sum > 0 ? row[j] / sum : 0;
    }
    item.barrier();
    work[item.local()] = row;
    item.barrier();
    if (solves) row = product(work, transform.to_nodes, i, size);
    WEFT_UNROLL
    for (int j = 0; j < lines_in_group; ++j) {
      if (!is_idle && first + j < lines) values[places[(first + j) * size + i]] = row[j];
    }
  }

  static WEFT_FUNCTION Row product(const Local& work, const LineBlock* block, int i, int size) {
    Row sums{};
    const double* entries = block->entries + i;
    for (int k = 0; k < size; ++k) {
      const double entry = entries[k * size];
      WEFT_UNROLL
      for (int j = 0; j < lines_in_group; ++j) sums[j] += entry * work[k][j];
    }
    return sums;
  }
};

}  // namespace weft::kernel
