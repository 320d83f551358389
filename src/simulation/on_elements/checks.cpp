#include "simulation/on_elements/checks.hpp"

#include "mesh/geometry.hpp"

namespace weft {

expression::Events events_on(const Space& space, std::span<const expression::Scalar> scalars,
                             const input::Value& time) {
  geometry::Bounds bounds = geometry::bounds_of(space.mesh().points);
  bounds.include_all_ranks(space.engine().ranks);
  std::vector<Point> points{bounds.centre()};
  for (int corner = 0; corner < 1 << space.dimension(); ++corner) {
    Point& point = points.emplace_back();
    for (int axis = 0; axis < 3; ++axis)
      point[axis] = (corner >> axis & 1) != 0 ? bounds.max[axis] : bounds.min[axis];
  }
  return {scalars, points, !time["step"]};
}

// Half the step makes up for the closer nodes.
std::vector<std::string> higher_order(const input::Case& input) {
  const int order = input["mesh.order"].integer();
  return {fmt::format("mesh.order={}", order + (order < 5 || order > 13 ? 1 : 2))};
}

}  // namespace weft
