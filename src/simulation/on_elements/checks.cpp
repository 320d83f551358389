#include "simulation/on_elements/checks.hpp"

#include <algorithm>

#include "mesh/geometry.hpp"

namespace weft {
namespace {

// The largest of any component, or zero if it is lost in rounding.
double range_of(const Space& space, const Field& field, Components part) {
  double range = 0;
  double size = 0;
  std::vector<double> values(space.nodes());
  for (int c = part.first; c < part.first + part.count; ++c) {
    field.download(values, c * field.layout().stride());
    std::array<double, 2> ends{-geometry::infinity, -geometry::infinity};
    for (const double value : values) ends = {std::max(ends[0], -value), std::max(ends[1], value)};
    space.engine().ranks.reduce(ends, Combine::max);
    range = std::max(range, ends[0] + ends[1]);
    size = std::max({size, ends[0], ends[1]});
  }
  return range > 1e-9 * size ? range : 0;
}

}  // namespace

void check_tail(Checks& checks, const Space& space, Resolution& resolution, const std::string& name,
                const Field& field, Components part, double noise) {
  const double range = range_of(space, field, part);
  if (!(range > noise)) return;

  struct Worst {
    double tail = -1;
    Point centre{};
  } worst;
  const Mesh& mesh = space.mesh();
  const std::vector<double> tails = resolution.tails(field, part).to_host();
  int middle = 0;
  for (int axis = 0; axis < mesh.dimension; ++axis)
    middle = middle * (mesh.order + 1) + mesh.order / 2;
  for (Index element = 0; element < space.elements(); ++element) {
    const double tail = tails[space.node_of_point()[element * mesh.nodes_per_element() + middle]];
    if (tail > worst.tail) worst = {tail, geometry::bounds_of(mesh.points_of(element)).centre()};
  }
  worst = std::ranges::max(space.engine().ranks.gather_to_all(std::span<const Worst>(&worst, 1)),
                           {}, &Worst::tail);
  const double share = std::sqrt(worst.tail) / range;
  if (checks.spectral_tail && checks.spectral_tail->share >= share) return;
  checks.spectral_tail = {
      name, share, {worst.centre.begin(), worst.centre.begin() + mesh.dimension}};
}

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
