// Meshes and fields for the tests of elements.
#pragma once

#include <cmath>

#include "elements/space/space.hpp"
#include "mesh/box.hpp"
#include "mesh/geometry.hpp"

namespace weft {

// Elements of the unit box, of every shape from rectangular to curved as x grows. Their number
// fills no pack, batch or work-group.
inline Mesh mixed_mesh(int dimension, int order, const Communicator& ranks) {
  Mesh mesh =
      make_box({.dimension = dimension, .elements = {5, dimension == 2 ? 7 : 3, 3}}, order, ranks);
  for (Point& point : mesh.points) {
    const auto [x, y, z] = point;
    const auto beyond = [&](double edge) { return std::max(0.0, x - edge); };
    point[1] += 0.3 * beyond(0.2) + 0.4 * beyond(0.4) * (y + z);
    if (dimension == 3) point[2] += 0.2 * beyond(0.2) + 0.3 * beyond(0.4) * y * z;
    point[0] += 0.5 * beyond(0.8) * (y * y + x * z);
  }
  return mesh;
}

template <class Real = double>
Vector<Real> sampled(const Space& space, int components,
                     const std::function<Point(Point)>& function) {
  std::vector<double> values(space.layout(components).size());
  for (Index node = 0; const Point& position : space.node_positions()) {
    for (int c = 0; c < components; ++c)
      values[c * space.layout().stride() + node] = function(position)[c];
    ++node;
  }
  return {space.device(), space.layout(components), values};
}

}  // namespace weft
