#include "elements/solvers/schwarz.hpp"

#include <Eigen/Eigenvalues>
#include <bit>

#include "mesh/geometry.hpp"

namespace weft {
namespace {

// One axis of an element. Lengths are halves of the true ones, as the reference element's is 2.
struct Interval {
  double length = 0;
  std::array<double, 2> neighbours{};  // Zero at a boundary.
  std::array<bool, 2> fixed{};
  std::vector<double> girths;  // At each node, in proportion to those of a body of revolution.
};

// The mean distance between opposite faces, which shear makes less than the length of an edge.
Point half_widths(const Space& space, int element) {
  const auto metrics = space.maps().metrics(element);
  Point along{};
  double volume = 0;
  double weights = 0;
  for (std::size_t node = 0; node < metrics.size(); ++node) {
    const double weight = space.maps().weights()[node];
    for (int a = 0; a < space.dimension(); ++a)
      along[a] += weight * conductance(metrics[node], a, a);
    volume += weight * metrics[node].jacobian;
    weights += weight;
  }
  // The box with the same conductance along each axis: in 3D that fixes its volume too.
  if (space.dimension() == 3) volume = along[0] * along[1] * along[2] / (weights * weights);
  for (int a = 0; a < space.dimension(); ++a) along[a] = std::sqrt(volume / along[a]);
  return along;
}

// The product of the two axes' is about the true girth, and is that where the element is a
// rectangle.
std::vector<double> girths_along(int axis, const Mesh& mesh, int element) {
  const int side = mesh.order + 1;
  std::vector<double> girths(side, mesh.is_axisymmetric() ? 0 : 1);
  if (!mesh.is_axisymmetric()) return girths;
  double mean = 0;
  for (int node = 0; const Point& point : mesh.points_of(element)) {
    girths[geometry::indices_of_node(node++, mesh.order)[axis]] += mesh.girth(point) / side;
    mean += mesh.girth(point) / (side * side);
  }
  for (double& girth : girths) girth = std::max(girth, 1e-4 * mean) / std::sqrt(mean);
  return girths;
}

std::vector<std::array<Interval, 3>> intervals_of(const Space& space,
                                                  const std::vector<bool>& is_fixed) {
  const Mesh& mesh = space.mesh();
  const auto faces = geometry::nodes_of_faces(mesh);
  std::vector<std::array<Interval, 3>> intervals(space.elements());
  // A node inside a face belongs to its two elements alone, so a sum there tells the neighbour's
  // width.
  const std::vector<double> sums = space.assemble([&](int element) {
    const Point widths = half_widths(space, element);
    std::vector<double> values(mesh.nodes_per_element());
    for (int face = 0; face < 2 * mesh.dimension; ++face) {
      intervals[element][face / 2].length = widths[face / 2];
      intervals[element][face / 2].girths = girths_along(face / 2, mesh, element);
      for (const int node : faces[face]) values[node] = widths[face / 2];
    }
    return values;
  });
  const int inside = mesh.dimension == 2 ? 1 : mesh.order + 2;
  for (Index element = 0; element < space.elements(); ++element) {
    for (int face = 0; face < 2 * mesh.dimension; ++face) {
      Interval& interval = intervals[element][face / 2];
      const int node =
          space.node_of_point()[element * mesh.nodes_per_element() + faces[face][inside]];
      const int boundary = mesh.elements[element].boundaries[face];
      interval.neighbours[face % 2] = sums[node] - interval.length;
      interval.fixed[face % 2] = boundary != no_boundary && is_fixed[boundary];
    }
  }
  return intervals;
}

// The modes by rows, orthonormal under the mass, and then their eigenvalues.
void append_modes(std::vector<double>& values, const Interval& interval, const ElementMaps& maps) {
  const int n = maps.derivative().rows;
  const auto slopes = Eigen::MatrixXd::Map(maps.derivative().values.data(), n, n);
  const Eigen::VectorXd weights =
      Eigen::VectorXd::Map(maps.rule().weights.data(), n)
          .cwiseProduct(Eigen::VectorXd::Map(interval.girths.data(), n));
  const Eigen::MatrixXd reference = slopes * weights.asDiagonal() * slopes.transpose();
  Eigen::MatrixXd stiffness = reference / interval.length;
  Eigen::VectorXd mass = weights * interval.length;
  for (const int side : {0, 1}) {
    if (interval.neighbours[side] == 0) continue;
    const int end = side * (n - 1);
    stiffness(end, end) += reference(end, end) / interval.neighbours[side];
    mass[end] += weights[end] * interval.neighbours[side];
  }
  const int first = interval.fixed[0] ? 1 : 0;
  const int count = n - first - (interval.fixed[1] ? 1 : 0);
  const Eigen::VectorXd scale = mass.segment(first, count).cwiseSqrt().cwiseInverse();
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> modes(
      scale.asDiagonal() * stiffness.block(first, first, count, count) * scale.asDiagonal());

  Eigen::MatrixXd table = Eigen::MatrixXd::Zero(n, n + 1);
  table.block(first, 0, count, count) = scale.asDiagonal() * modes.eigenvectors();
  // Between two walls the constant mode has no stiffness, which must not be divided by.
  table.col(n).setConstant(1e-3 / (interval.length * interval.length));
  table.col(n).head(count) = table.col(n).head(count).cwiseMax(modes.eigenvalues());
  values.insert(values.end(), table.data(), table.data() + table.size());
}

}  // namespace

ElementOperator<float> schwarz_operator(Space& space, const std::vector<bool>& is_fixed) {
  const auto intervals = intervals_of(space, is_fixed);
  const auto modes = [&](int element, ElementShape) {
    std::vector<double> values;
    for (int axis = 0; axis < space.dimension(); ++axis) {
      append_modes(values, intervals[element][axis], space.maps());
    }
    return values;
  };
  const auto same_shape = [](int) { return ElementShape::rectangular; };
  return {space,
          {.family = space.has_seams() ? "schwarz" : "",
           .type = "LocalSolve",
           .file = "elements/solvers/multigrid.kernel.hpp",
           .type_in_groups = fmt::format("LocalSolveInGroups<{}>", space.mesh().order + 1)},
          std::make_shared<ElementData<float>>(interleave<float>(space, same_shape, modes))};
}

}  // namespace weft
