// The way between the nodes along one axis of a tensor-product mesh and its modes, in as few
// operations as the axis's symmetries allow. A GPU takes one dense matrix.
#pragma once

#include "elements/solvers/axis_modes.hpp"
#include "elements/solvers/tensor_solver.kernel.hpp"

namespace weft {

struct AxisTransform {
  AxisTransform(const Space& space, const TensorGrid::Axis& axis, HeldEnds held);

  DeviceTables tables;
  kernel::LineTransform view{};
  std::vector<double> eigenvalues;
  double lowest = std::numeric_limits<double>::infinity();  // But for the constant's.
  double highest = 0;
};

// The multiplications for each node.
[[nodiscard]] int transform_cost(const Space& space, const TensorGrid::Axis& axis, HeldEnds held);

}  // namespace weft
