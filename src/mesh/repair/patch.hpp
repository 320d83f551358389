// Elements whose nodes are moved to make room for the curves of the boundaries.
#pragma once

#include <vector>

#include "mesh/geometry.hpp"
#include "mesh/repair/node_copies.hpp"

namespace weft {

// Its points are where the nodes would be without curves.
struct MeshPatch : Mesh {
  std::vector<Point> bulges;  // From there to where they are.
};

// For each copy of a node.
struct Freedom {
  // The rows are the directions in which it may move, or zero. Turned images have turned rows.
  std::vector<geometry::Matrix3> directions;
  std::vector<int> is_on_border;
};

// What may leave its place. Flat borders are those between regions that have no name.
enum class Yield : std::uint8_t { nothing, flat_borders, curves };

// Collective. The patch's rim stays as it is. Of the boundaries and borders of regions that do not
// yield, nodes slide along the flat ones and stay on the curved ones.
Freedom find_freedom(const MeshPatch& patch, Yield yield, const NodeCopies& copies,
                     const Communicator& ranks);

}  // namespace weft
