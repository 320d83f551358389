#include "elements/discontinuous/metrics.hpp"

#include "mesh/geometry.hpp"
#include "runtime/loops.hpp"

namespace weft {
namespace {

using namespace geometry;
using kernel::Mapping;

// Stricter than ElementMaps::shape: what is overlooked here would stir a uniform flow.
Mapping mapping_of(const Space& space, int element) {
  const Trilinear terms = space.maps().trilinear(element);
  const auto points = space.mesh().points_of(element);
  const double rounding = 2e-15 * bounds_of(points).magnitude();
  for (int node = 0; node < std::ssize(points); ++node) {
    const auto index = indices_of_node(node, space.mesh().order);
    Point deviation = points[node] - terms[0];
    for (int axis = 0; axis < space.dimension(); ++axis) {
      deviation = deviation - space.maps().rule().nodes[index[axis]] * terms[1 << axis];
    }
    if (length(deviation) > rounding) return Mapping::curved;
  }
  for (int axis = 0; axis < space.dimension(); ++axis) {
    Point across = terms[1 << axis];
    across[axis] = 0;
    if (length(across) > rounding) return Mapping::affine;
  }
  return Mapping::cartesian;
}

Mapping mapping_of(const Space& space) {
  Mapping mapping = Mapping::cartesian;
  for (int element = 0; element < space.elements() && mapping != Mapping::curved; ++element) {
    mapping = std::max(mapping, mapping_of(space, element));
  }
  return static_cast<Mapping>(space.engine().ranks.max(static_cast<int>(mapping)));
}

std::vector<Point> slopes(const Matrix& derivative, const std::vector<Point>& values, int axis) {
  const int side = derivative.rows;
  const int step = std::array{1, side, side * side}[axis];
  std::vector<Point> result(values.size());
  for (int node = 0; node < std::ssize(values); ++node) {
    const int own = node / step % side;
    for (int i = 0; i < side; ++i) {
      const Point rise = values[node + (i - own) * step] - values[node];
      result[node] = result[node] + derivative(own, i) * rise;
    }
  }
  return result;
}

// Kopriva's (2006) invariant curl form: J ∇rₐ = (∂_b (x × ∂_c x) - ∂_c (x × ∂_b x)) / 2.
void take_curls(std::vector<NodeMetric>& metrics, const Matrix& derivative,
                const std::vector<Point>& points) {
  std::array<std::vector<Point>, 3> moments;
  for (int axis = 0; axis < 3; ++axis) {
    moments[axis] = slopes(derivative, points, axis);
    std::ranges::transform(points, moments[axis], moments[axis].begin(), cross);
  }
  for (int a = 0; a < 3; ++a) {
    const int b = (a + 1) % 3;
    const int c = (a + 2) % 3;
    const auto first = slopes(derivative, moments[c], b);
    const auto second = slopes(derivative, moments[b], c);
    for (std::size_t node = 0; node < points.size(); ++node) {
      std::ranges::copy(0.5 * (first[node] - second[node]), metrics[node].cofactor[a].values);
    }
  }
}

void turn_tangents(std::vector<NodeMetric>& metrics, const Matrix& derivative,
                   const std::vector<Point>& points) {
  const auto first = slopes(derivative, points, 0);
  const auto second = slopes(derivative, points, 1);
  for (std::size_t node = 0; node < points.size(); ++node) {
    metrics[node].cofactor[0] = {{second[node][1], -second[node][0], 0}};
    metrics[node].cofactor[1] = {{-first[node][1], first[node][0], 0}};
  }
}

}  // namespace

ConservativeMetrics::ConservativeMetrics(const Space& space)
    : space_(space), mapping_(mapping_of(space)) {
  const int dimension = space.dimension();
  const int lanes = space.lanes();
  const int side = space.mesh().order + 1;
  const Index nodes = mapping_ == Mapping::curved ? space.mesh().nodes_per_element() : 1;
  const Index size = (dimension * dimension + 1) * nodes * lanes;
  values_ = Buffer<double>(space.device(), space.batches() * size);
  const auto make_pack = [&](Index batch) {
    std::vector<double> pack(size);
    for (int lane = 0; lane < lanes; ++lane) {
      const auto metrics =
          of(std::min(static_cast<int>(batch) * lanes + lane, space.elements() - 1));
      for (int node = 0; node < nodes; ++node) {
        for (int axis = 0, step = 1; axis < dimension; ++axis, step *= side) {
          const int line = node % step + node / (step * side) * step;
          const Index by_line = axis * nodes + line * side + node / step % side;
          for (int i = 0; i < dimension; ++i) {
            const Index k =
                lanes > 1 ? by_line * dimension + i : (axis * dimension + i) * nodes + node;
            pack[k * lanes + lane] = metrics[node].cofactor[axis][i];
          }
        }
        pack[(dimension * dimension * nodes + node) * lanes + lane] = 1 / metrics[node].jacobian;
      }
    }
    return pack;
  };
  make_and_take(
      space.device().pool(), space.batches(), Index{lanes} * space.mesh().nodes_per_element(),
      make_pack,
      [&](Index batch, const std::vector<double>& pack) { values_.upload(pack, batch * size); });
}

std::string ConservativeMetrics::packs_type() const {
  constexpr std::array names{"cartesian", "affine", "curved"};
  return fmt::format("Packs<{}, {}, {}, Mapping::{}>", space_.dimension(), space_.mesh().order + 1,
                     space_.lanes(), names[static_cast<int>(mapping_)]);
}

// The Jacobian stays the space's, so that what is conserved is what `integral` measures.
std::vector<NodeMetric> ConservativeMetrics::of(int element) const {
  std::vector<NodeMetric> metrics = space_.maps().metrics(element);
  if (mapping_ != Mapping::curved) return metrics;
  const Point centre = space_.maps().trilinear(element)[0];
  std::vector<Point> points;
  for (const Point& point : space_.mesh().points_of(element)) points.push_back(point - centre);
  (space_.dimension() == 3 ? take_curls : turn_tangents)(metrics, space_.maps().derivative(),
                                                         points);
  return metrics;
}

}  // namespace weft
