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
    const int i = item.local();
    const Index first = item.group() * lines_in_group;
    const auto for_own_values = [&](auto visit) {
      WEFT_UNROLL
      for (int j = 0; j < lines_in_group; ++j) {
        if (i < transform.nodes && first + j < lines)
          visit(j, values[places[(first + j) * transform.nodes + i]]);
      }
    };
    Row row{};
    for_own_values([&](int j, double value) { row[j] = value; });
    row = times(item, work, is_to_modes ? transform.to_modes : transform.to_nodes, row);
    if (line_eigenvalues != nullptr) {
      for_own_values([&](int j, double /*value*/) {
        const double sum = scale * (transform.eigenvalues[i] + line_eigenvalues[first + j]) + shift;
        row[j] = sum > 0 ? row[j] / sum : 0;
      });
      item.barrier();
      row = times(item, work, transform.to_nodes, row);
    }
    for_own_values([&](int j, double& value) { value = row[j]; });
  }

  WEFT_FUNCTION Row times(WorkItem item, Local& work, const LineBlock* block,
                          const Row& own) const {
    const int i = item.local();
    const int size = transform.nodes;
    work[i] = own;
    item.barrier();
    Row sums{};
    const double* entries = block->entries + i;
    for (int k = 0; k < size && i < size; ++k) {
      const double entry = entries[k * size];
      WEFT_UNROLL
      for (int j = 0; j < lines_in_group; ++j) sums[j] += entry * work[k][j];
    }
    return sums;
  }
};

}  // namespace weft::kernel
