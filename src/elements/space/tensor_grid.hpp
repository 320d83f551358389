// A mesh whose nodes are a tensor product of three rows of coordinates: a box, however it is
// graded.
#pragma once

#include <optional>

#include "elements/space/space.hpp"

namespace weft {

struct TensorGrid {
  struct Axis {
    std::vector<double> edges;  // Of the elements. None along z in 2D.
    bool is_periodic = false;
    int nodes = 1;
  };

  std::array<Axis, 3> axes;
  std::vector<int> nodes;  // The space's, with x fastest.
};

// If the whole mesh is on this rank, and is one, in whichever order and orientation its elements
// come.
std::optional<TensorGrid> find_tensor_grid(const Space& space);

}  // namespace weft
