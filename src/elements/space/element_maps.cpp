#include "elements/space/element_maps.hpp"

#include <bit>

#include "mesh/geometry.hpp"

namespace weft {

using namespace geometry;

namespace {

NodeMetric metric_of(Tangents tangents, int dimension) {
  if (dimension == 2) tangents[2] = {0, 0, 1};
  return NodeMetric::from_tangents(std::bit_cast<kernel::Square<double, 3>>(tangents));
}

}  // namespace

double conductance(const NodeMetric& metric, int a, int b) {
  return metric.contravariant(metric.cofactor[b])[a] / metric.jacobian;
}

bool suits_one_matrix(const Trilinear& terms, int axis) {
  constexpr double most_aspect_ratio = 300;
  const double longest = std::max({length(terms[1]), length(terms[2]), length(terms[4])});
  return longest <= most_aspect_ratio * length(terms[1 << axis]);
}

ElementMaps::ElementMaps(const Mesh& mesh, ThreadPool& pool)
    : mesh_(mesh),
      rule_(gauss_lobatto(mesh.order + 1)),
      derivative_(derivative_matrix(rule_.nodes, rule_.nodes)),
      weights_(mesh.nodes_per_element(), 1),
      monomials_(mesh.nodes_per_element(), {1}),
      shapes_(mesh.elements.size()) {
  for (int node = 0; node < mesh.nodes_per_element(); ++node) {
    const auto index = indices_of_node(node, mesh.order);
    for (int axis = 0; axis < mesh.dimension; ++axis) {
      weights_[node] *= rule_.weights[index[axis]];
      for (int set = 0; set < 1 << axis; ++set) {
        monomials_[node][set | 1 << axis] = monomials_[node][set] * rule_.nodes[index[axis]];
      }
    }
  }
  for_each_index(pool, std::ssize(shapes_), mesh.nodes_per_element(),
                 [&](std::size_t element) { shapes_[element] = classify(element); });
}

Trilinear ElementMaps::trilinear(std::size_t element) const {
  const int corners = 1 << mesh_.dimension;
  Trilinear terms{};
  for (int corner = 0; corner < corners; ++corner) {
    terms[corner] = mesh_.points_of(element)[node_at_corner(corner, mesh_.order)];
  }
  for (int bit = 1; bit < corners; bit *= 2) {
    for (int set = 0; set < corners; ++set) {
      if ((set & bit) != 0) continue;
      const Point low = terms[set];
      terms[set] = 0.5 * (terms[set | bit] + low);
      terms[set | bit] = 0.5 * (terms[set | bit] - low);
    }
  }
  return terms;
}

ElementShape ElementMaps::classify(std::size_t element) const {
  if (mesh_.is_axisymmetric()) return ElementShape::curved;
  const Trilinear terms = trilinear(element);
  double thickness = infinity;
  for (int axis = 0; axis < mesh_.dimension; ++axis) {
    thickness = std::min(thickness, length(terms[1 << axis]));
  }
  const auto points = mesh_.points_of(element);
  const double rounding = 1e-11 * thickness + 4e-15 * bounds_of(points).magnitude();

  for (std::size_t node = 0; node < points.size(); ++node) {
    Point deviation = points[node];
    for (int set = 0; set < 8; ++set) deviation = deviation - monomials_[node][set] * terms[set];
    if (dot(deviation, deviation) > rounding * rounding) return ElementShape::curved;
  }
  for (const int set : {3, 5, 6, 7}) {
    if (length(terms[set]) > rounding) return ElementShape::trilinear;
  }
  for (const auto& [a, b] : {std::pair{1, 2}, {1, 4}, {2, 4}}) {
    if (std::abs(dot(terms[a], terms[b])) > rounding * (length(terms[a]) + length(terms[b]))) {
      return ElementShape::affine;
    }
  }
  for (int axis = 0; axis < mesh_.dimension; ++axis) {
    if (!suits_one_matrix(terms, axis)) return ElementShape::affine;
  }
  return ElementShape::rectangular;
}

std::vector<NodeMetric> ElementMaps::metrics(std::size_t element) const {
  std::vector<NodeMetric> metrics = plane_metrics(element);
  if (!mesh_.is_axisymmetric()) return metrics;
  for (auto point = mesh_.points_of(element).begin(); NodeMetric & metric : metrics) {
    const double girth = mesh_.girth(*point++);
    for (int a = 0; a < 3; ++a) metric.cofactor[a] = girth * metric.cofactor[a];
    metric.jacobian *= girth;
  }
  return metrics;
}

std::vector<NodeMetric> ElementMaps::plane_metrics(std::size_t element) const {
  const int dimension = mesh_.dimension;
  const Trilinear terms = trilinear(element);
  std::vector metrics(mesh_.nodes_per_element(),
                      metric_of({terms[1], terms[2], terms[4]}, dimension));
  if (shape(element) <= ElementShape::affine) return metrics;

  const auto points = mesh_.points_of(element);
  const int side = mesh_.order + 1;
  for (int node = 0; node < std::ssize(metrics); ++node) {
    const auto index = indices_of_node(node, mesh_.order);
    Tangents tangents{};
    for (int axis = 0, stride = 1; axis < dimension; ++axis, stride *= side) {
      Point sum{};
      if (shape(element) == ElementShape::trilinear) {
        for (int set = 0; set < 8; ++set) {
          if ((set >> axis & 1) != 0) sum = sum + monomials_[node][set ^ 1 << axis] * terms[set];
        }
      } else {
        for (int i = 0; i < side; ++i) {
          const Point offset = points[node + (i - index[axis]) * stride] - points[node];
          sum = sum + derivative_(index[axis], i) * offset;
        }
      }
      tangents[axis] = sum;
    }
    metrics[node] = metric_of(tangents, dimension);
  }
  return metrics;
}

std::vector<double> ElementMaps::volumes(std::size_t element) const {
  std::vector<double> shares = weights_;
  for (auto share = shares.begin(); const NodeMetric& metric : metrics(element))
    *share++ *= metric.jacobian;
  return shares;
}

}  // namespace weft
