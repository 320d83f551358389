// Finds the elements of a mesh that are furthest from having right angles.
#pragma once

#include "mesh/geometry.hpp"
#include "ranks/communicator.hpp"

namespace weft {

struct PoorElement {
  std::int64_t id = 0;
  double scaled_jacobian = 0;  // Its least, as in MeshQuality; -1 if that is not finite.
  Point centre{};
  std::vector<Point> points;
};

struct WorstElements {
  std::vector<PoorElement> worst;    // The worst first. The same on all ranks.
  std::vector<std::size_t> invalid;  // Those of this rank whose Jacobian is not positive.
  std::int64_t total_invalid = 0;
};

// Collective. Gives up to `count`, and none that has right angles all but everywhere.
WorstElements find_worst_elements(const Mesh& mesh, std::size_t count, const Communicator& ranks);

// Of those that are finite.
geometry::Bounds finite_bounds(std::span<const Point> points);

}  // namespace weft
