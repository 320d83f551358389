// The shape and the metric of each element of a mesh, on the host.
#pragma once

#include <vector>

#include "elements/space/metric.kernel.hpp"
#include "mesh/basis.hpp"
#include "mesh/mesh.hpp"
#include "runtime/loops.hpp"

namespace weft {

using kernel::ElementShape;
// A 2D element has the metric of a prism of unit depth.
using NodeMetric = kernel::Metric<double, 3>;

// J ∇rₐ·∇r_b
double conductance(const NodeMetric& metric, int a, int b);

// The coefficients of kernel::TrilinearLine, for the element with the same corners.
using Trilinear = std::array<Point, 8>;

// Whether a single matrix may stand for the two derivatives along an axis. Its rounding is a source
// that only the longer axes can carry off, so the error grows as the square of the aspect ratio.
bool suits_one_matrix(const Trilinear& terms, int axis);

class ElementMaps {
 public:
  explicit ElementMaps(const Mesh& mesh, ThreadPool& pool = this_thread_alone());

  [[nodiscard]] ElementShape shape(std::size_t element) const { return shapes_[element]; }
  [[nodiscard]] Trilinear trilinear(std::size_t element) const;
  // At each node. An element that is a simple shape but for rounding has exactly that shape's.
  [[nodiscard]] std::vector<NodeMetric> plane_metrics(std::size_t element) const;
  // Those, times the girth of a body of revolution. Each integral with them is one over that body.
  [[nodiscard]] std::vector<NodeMetric> metrics(std::size_t element) const;
  // Each node's share of the element's volume.
  [[nodiscard]] std::vector<double> volumes(std::size_t element) const;

  [[nodiscard]] const Quadrature& rule() const { return rule_; }
  [[nodiscard]] const Matrix& derivative() const { return derivative_; }
  // The quadrature weight of each node.
  [[nodiscard]] const std::vector<double>& weights() const { return weights_; }

 private:
  [[nodiscard]] ElementShape classify(std::size_t element) const;

  const Mesh& mesh_;
  Quadrature rule_;
  Matrix derivative_;
  std::vector<double> weights_;
  std::vector<std::array<double, 8>> monomials_;  // At each node, for each set of axes.
  std::vector<ElementShape> shapes_;
};

}  // namespace weft
