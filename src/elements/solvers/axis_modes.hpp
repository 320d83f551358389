// The solutions of  stiffness s = λ mass s  along one axis of a tensor-product mesh.
#pragma once

#include "elements/space/tensor_grid.hpp"

namespace weft {

using HeldEnds = std::array<bool, 2>;

// An axis that is its own mirror image may be folded: each node of its first half then stands for
// its image too, and modes are even or odd.
struct FoldedAxis {
  FoldedAxis(const TensorGrid::Axis& whole, bool fold);

  // None for a node on the mirror.
  [[nodiscard]] std::optional<int> image_of(int node) const;

  TensorGrid::Axis axis;
  bool is_folded;
  int nodes;
};

[[nodiscard]] bool is_symmetric(const TensorGrid::Axis& axis);

// They are orthonormal under the mass. Each node where they must vanish leaves one of all zeros.
struct AxisModes {
  AxisModes(const Space& space, const FoldedAxis& folded, HeldEnds held, bool are_odd,
            int row_length);

  int pitch;
  Buffer<double> by_mode;  // A row for each.
  Buffer<double> by_node;
  std::vector<double> eigenvalues;
  Buffer<double> on_device;
  double lowest = std::numeric_limits<double>::infinity();  // But for the constant's.
  double highest = 0;
};

}  // namespace weft
