// Finds the connected parts of a mesh in which nothing sets the level of a Laplacian's solution.
#pragma once

#include <vector>

#include "elements/space/boundary.hpp"

namespace weft {

// This rank's share of one.
struct Chamber {
  std::vector<double> ones;  // By node: 1 inside, and else 0.
  std::vector<int> anchor;   // One node of it, the same on any ranks, if this rank has that.
};

// Collective. Those without a fixed boundary, in the same order on all ranks.
std::vector<Chamber> sealed_chambers(const Space& space, const std::vector<bool>& is_fixed);

// Collective. The fixed nodes, and the anchors too unless the whole mesh is one sealed chamber: a
// coarse solver knows only that one constant without stiffness.
ConstrainedNodes anchored_nodes(const Space& space, const std::vector<bool>& is_fixed);

}  // namespace weft
