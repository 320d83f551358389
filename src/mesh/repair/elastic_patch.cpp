#include "mesh/repair/elastic_patch.hpp"

namespace weft {

using namespace geometry;

ElasticPatch::ElasticPatch(const MeshPatch& patch, Yield yield, const Communicator& ranks)
    : dimension_(patch.dimension),
      reference_(patch.dimension, patch.order),
      copies_(patch, patch.order, ranks),
      freedom_(find_freedom(patch, yield, copies_, ranks)),
      sharers_(patch.points.size(), 1),
      scales_(patch.points.size()) {
  for (std::size_t e = 0; e < patch.elements.size(); ++e) add_element(patch.points_of(e));
  // An estimate of the diagonal of the energy's second derivative.
  const std::vector<double> weights = gauss_lobatto(patch.order + 1).weights;
  for (std::size_t copy = 0; copy < scales_.size(); ++copy) {
    const auto index = indices_of_node(static_cast<int>(copy % reference_.nodes()), patch.order);
    for (int a = 0; a < dimension_; ++a) {
      const double weight = weights[index[a]];
      scales_[copy] +=
          (index[a] % patch.order == 0 ? 0.4 : 2.5) * metrics_[copy][a][a] / (weight * weight);
    }
  }
  copies_.share(sharers_, std::plus());
  copies_.share(scales_, std::ranges::max);
  for (std::size_t i = 0; i < scales_.size(); ++i)
    scales_[i] = 1 / std::sqrt(scales_[i] * sharers_[i]);
}

void ElasticPatch::add_element(std::span<const Point> points) {
  double volume = 0;
  for (int node = 0; node < reference_.nodes(); ++node) {
    const Tangents tangents = reference_.tangents(points, node);
    const double size = std::abs(jacobian(tangents));
    volume += reference_.weight(node) * size;
    Matrix3& metric = metrics_.emplace_back();
    for (int a = 0; a < dimension_; ++a) {
      for (int b = 0; b < dimension_; ++b) {
        metric[a][b] = reference_.weight(node) / size *
                       dot(side_across(tangents, a), side_across(tangents, b));
      }
    }
  }
  for (Matrix3& metric : std::span(metrics_).last(reference_.nodes())) {
    for (Point& row : metric) row = 1 / volume * row;
  }
}

ElasticPatch::Vector ElasticPatch::shifts_for(const Vector& unknowns) const {
  Vector shifts(unknowns.size());
  for (std::size_t i = 0; i < shifts.size(); ++i)
    shifts[i] = scales_[i] * (transposed(freedom_.directions[i]) * unknowns[i]);
  return shifts;
}

ElasticPatch::Vector ElasticPatch::stresses(const Vector& shifts) const {
  Vector sums(shifts.size());
  const std::size_t nodes = reference_.nodes();
  for (std::size_t first = 0; first < shifts.size(); first += nodes) {
    for (int node = 0; node < reference_.nodes(); ++node) {
      const Matrix3 slopes =
          transposed(reference_.tangents(std::span(shifts).subspan(first, nodes), node));
      const Matrix3& metric = metrics_[first + node];
      reference_.spread({slopes * metric[0], slopes * metric[1], slopes * metric[2]}, node,
                        std::span(sums).subspan(first, nodes));
    }
  }
  return sums;
}

ElasticPatch::Vector ElasticPatch::gradient(Vector stresses) const {
  for (std::size_t i = 0; i < stresses.size(); ++i)
    stresses[i] = scales_[i] * (freedom_.directions[i] * stresses[i]);
  copies_.add_up(stresses);
  return stresses;
}

double ElasticPatch::product(const Vector& a, const Vector& b) const {
  const std::size_t nodes = reference_.nodes();
  std::vector<double> terms(a.size() / nodes);
  for (std::size_t e = 0, i = 0; e < terms.size(); ++e) {
    for (; i < (e + 1) * nodes; ++i) terms[e] += dot(a[i], b[i]) / sharers_[i];
  }
  return copies_.total(terms);
}

}  // namespace weft
