// An element's health at a point is the ratio of its Jacobian to what that would be without curves.
#pragma once

#include "mesh/reference_element.hpp"

namespace weft {

Matrix between_orders(int from, int to);

// Looks at an element, whose curves have that `degree`, at the nodes of a higher order.
class HealthCheck {
 public:
  HealthCheck(int dimension, int degree, int order);

  // Of one element without curves, at each point.
  [[nodiscard]] std::vector<geometry::Tangents> tangents(std::span<const Point> straight) const;
  [[nodiscard]] double least(std::span<const geometry::Tangents> straight,
                             std::span<const Point> bulges) const;
  // The sum of the squares of what the health lacks of `goal`, times half the `weight`. Adds its
  // derivative by the bulges to `slopes`.
  double penalty(std::span<const geometry::Tangents> straight, std::span<const Point> bulges,
                 double goal, double weight, std::span<Point> slopes) const;

 private:
  void for_each_point(std::span<const geometry::Tangents> straight, std::span<const Point> bulges,
                      const auto& visit) const;

  int dimension_;
  ReferenceElement points_;
  Matrix to_points_;
  Matrix from_points_;  // Its transpose.
};

}  // namespace weft
