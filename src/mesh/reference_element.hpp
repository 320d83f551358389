// The reference element's nodes, with their weights and derivatives.
#pragma once

#include "mesh/basis.hpp"
#include "mesh/geometry.hpp"

namespace weft {

class ReferenceElement {
 public:
  ReferenceElement(int dimension, int order);

  [[nodiscard]] int nodes() const { return static_cast<int>(indices_.size()); }
  [[nodiscard]] double weight(int node) const;
  [[nodiscard]] double face_weight(int node) const { return weight(node) / rule_.weights[0]; }
  // The derivatives of a vector along the axes.
  [[nodiscard]] geometry::Tangents tangents(std::span<const Point> points, int node) const;
  // The transpose of that.
  void spread(const geometry::Tangents& tangents, int node, std::span<Point> sums) const;
  // The distance to the nearest of the nodes that come just before it along an axis.
  [[nodiscard]] double spacing(std::span<const Point> points, int node) const;

 private:
  int dimension_;
  int side_;
  Quadrature rule_;
  Matrix derivative_;
  std::array<int, 3> strides_;
  std::vector<std::array<int, 3>> indices_;
};

// The Jacobian over the lengths of its columns: 1 where the axes meet at right angles.
inline double scaled_jacobian(const geometry::Tangents& t) {
  using namespace geometry;
  const double determinant = jacobian(t);
  return determinant == 0 ? 0 : determinant / (length(t[0]) * length(t[1]) * length(t[2]));
}

}  // namespace weft
