#include "elements/solvers/axis_modes.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <ranges>

#include "elements/operators/element_data.hpp"

namespace weft {
namespace {

struct AxisMatrices {
  Eigen::MatrixXd stiffness;
  Eigen::VectorXd mass;
};

AxisMatrices assemble(const Space& space, const FoldedAxis& folded, bool are_odd) {
  const auto& [edges, is_periodic, nodes] = folded.axis;
  std::vector<int> place(nodes);
  std::vector<double> sign(nodes, 1);
  for (int node = 0; node < folded.nodes; ++node) {
    place[node] = node;
    if (const auto image = folded.image_of(node)) {
      place[*image] = node;
      sign[*image] = are_odd ? -1 : 1;
    }
  }

  const int order = space.mesh().order;
  const Matrix reference = stiffness_matrix(space.maps());
  AxisMatrices sums{Eigen::MatrixXd::Zero(folded.nodes, folded.nodes),
                    Eigen::VectorXd::Zero(folded.nodes)};
  for (int element = 0; element + 1 < std::ssize(edges); ++element) {
    const double half = (edges[element + 1] - edges[element]) / 2;
    for (int i = 0; i <= order; ++i) {
      const int row = (element * order + i) % nodes;
      sums.mass[place[row]] += space.maps().rule().weights[i] * half;
      for (int j = 0; j <= order; ++j) {
        const int column = (element * order + j) % nodes;
        sums.stiffness(place[row], place[column]) +=
            sign[row] * sign[column] * reference(i, j) / half;
      }
    }
  }
  return sums;
}

}  // namespace

FoldedAxis::FoldedAxis(const TensorGrid::Axis& whole, bool fold)
    : axis(whole),
      is_folded(fold),
      nodes(fold ? (whole.nodes - (whole.is_periodic ? 0 : 1)) / 2 + 1 : whole.nodes) {}

std::optional<int> FoldedAxis::image_of(int node) const {
  const int image = (axis.nodes - (axis.is_periodic ? 0 : 1) - node) % axis.nodes;
  return is_folded && image != node ? std::optional(image) : std::nullopt;
}

bool is_symmetric(const TensorGrid::Axis& axis) {
  const std::vector<double>& edges = axis.edges;
  return std::ranges::equal(edges, std::views::reverse(edges), [&](double edge, double image) {
    const double rounding = 4e-15 * std::max(std::abs(edges.front()), std::abs(edges.back()));
    return std::abs((edge - edges.front()) - (edges.back() - image)) <= rounding;
  });
}

AxisModes::AxisModes(const Space& space, const FoldedAxis& folded, HeldEnds held, bool are_odd,
                     int row_length)
    : pitch(row_length), eigenvalues(row_length) {
  const auto is_zero_at = [&](int node, bool is_held) {
    return is_held || (are_odd && !folded.image_of(node));
  };
  const int first = is_zero_at(0, held[0]) ? 1 : 0;
  const int count =
      folded.nodes - first - (is_zero_at(folded.nodes - 1, held[1] && !folded.is_folded) ? 1 : 0);
  Eigen::MatrixXd table = Eigen::MatrixXd::Zero(pitch, pitch);
  if (count > 0) {
    const auto [stiffness, mass] = assemble(space, folded, are_odd);
    const Eigen::VectorXd scale = mass.segment(first, count).cwiseSqrt().cwiseInverse();
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> found(
        scale.asDiagonal() * stiffness.block(first, first, count, count) * scale.asDiagonal());
    table.block(first, 0, count, count) = scale.asDiagonal() * found.eigenvectors();
    Eigen::VectorXd::Map(eigenvalues.data(), count) = found.eigenvalues();
    const bool has_constant = count == folded.nodes && !are_odd;
    if (has_constant) eigenvalues[0] = 0;
    lowest = eigenvalues[has_constant && count > 1 ? 1 : 0];
    highest = eigenvalues[count - 1];
  }
  by_mode = {space.device(), std::vector(table.data(), table.data() + table.size())};
  table.transposeInPlace();
  by_node = {space.device(), std::vector(table.data(), table.data() + table.size())};
  on_device = {space.device(), eigenvalues};
}

}  // namespace weft
