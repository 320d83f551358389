#include "mesh/reference_element.hpp"

#include "mesh/lattice.hpp"

namespace weft {

using namespace geometry;

ReferenceElement::ReferenceElement(int dimension, int order)
    : dimension_(dimension),
      side_(order + 1),
      rule_(gauss_lobatto(side_)),
      derivative_(derivative_matrix(rule_.nodes, rule_.nodes)),
      strides_{1, side_, side_ * side_} {
  for (int node = 0; node < lattice_size(side_, dimension); ++node)
    indices_.push_back(indices_of_node(node, order));
}

double ReferenceElement::weight(int node) const {
  double product = 1;
  for (int axis = 0; axis < dimension_; ++axis) product *= rule_.weights[indices_[node][axis]];
  return product;
}

Tangents ReferenceElement::tangents(std::span<const Point> points, int node) const {
  Tangents result{Point{}, Point{}, Point{0, 0, 1}};
  for (int axis = 0; axis < dimension_; ++axis) {
    const int i = indices_[node][axis];
    Point sum{};
    for (int k = 0; k < side_; ++k)
      sum = sum + derivative_(i, k) * points[node + (k - i) * strides_[axis]];
    result[axis] = sum;
  }
  return result;
}

void ReferenceElement::spread(const Tangents& tangents, int node, std::span<Point> sums) const {
  for (int axis = 0; axis < dimension_; ++axis) {
    const int i = indices_[node][axis];
    for (int k = 0; k < side_; ++k) {
      Point& sum = sums[node + (k - i) * strides_[axis]];
      sum = sum + derivative_(i, k) * tangents[axis];
    }
  }
}

double ReferenceElement::spacing(std::span<const Point> points, int node) const {
  double nearest = infinity;
  for (int axis = 0; axis < dimension_; ++axis) {
    if (indices_[node][axis] == 0) continue;
    nearest = std::min(nearest, length(points[node] - points[node - strides_[axis]]));
  }
  return nearest;
}

}  // namespace weft
