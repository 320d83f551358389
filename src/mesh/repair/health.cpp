#include "mesh/repair/health.hpp"

#include "mesh/lattice.hpp"

namespace weft {

using namespace geometry;

Matrix between_orders(int from, int to) {
  return interpolation_matrix(gauss_lobatto(from + 1).nodes, gauss_lobatto(to + 1).nodes);
}

HealthCheck::HealthCheck(int dimension, int degree, int order)
    : dimension_(dimension),
      points_(dimension, order),
      to_points_(between_orders(degree, order)),
      from_points_(transposed(to_points_)) {}

std::vector<Tangents> HealthCheck::tangents(std::span<const Point> straight) const {
  const std::vector<Point> fine = resample(to_points_, dimension_, straight);
  std::vector<Tangents> all(fine.size());
  for (int point = 0; point < points_.nodes(); ++point) all[point] = points_.tangents(fine, point);
  return all;
}

void HealthCheck::for_each_point(std::span<const Tangents> straight, std::span<const Point> bulges,
                                 const auto& visit) const {
  const std::vector<Point> fine = resample(to_points_, dimension_, bulges);
  for (int point = 0; point < points_.nodes(); ++point) {
    Tangents curved = points_.tangents(fine, point);
    for (int axis = 0; axis < dimension_; ++axis)
      curved[axis] = curved[axis] + straight[point][axis];
    visit(point, curved, std::abs(jacobian(straight[point])));
  }
}

double HealthCheck::least(std::span<const Tangents> straight, std::span<const Point> bulges) const {
  double least = 1;
  for_each_point(straight, bulges, [&](int, const Tangents& curved, double size) {
    least = std::min(least, jacobian(curved) / size);
  });
  return least;
}

double HealthCheck::penalty(std::span<const Tangents> straight, std::span<const Point> bulges,
                            double goal, double weight, std::span<Point> slopes) const {
  double sum = 0;
  std::vector<Point> fine(points_.nodes());
  for_each_point(straight, bulges, [&](int point, const Tangents& curved, double size) {
    const double lack = goal - jacobian(curved) / size;
    if (!(lack > 0)) return;
    sum += weight / 2 * lack * lack;
    Tangents pull{};
    for (int axis = 0; axis < dimension_; ++axis)
      pull[axis] = -weight * lack / size * side_across(curved, axis);
    points_.spread(pull, point, fine);
  });
  if (sum == 0) return 0;
  for (auto slope = slopes.begin(); const Point& term : resample(from_points_, dimension_, fine)) {
    *slope = *slope + term;
    ++slope;
  }
  return sum;
}

}  // namespace weft
