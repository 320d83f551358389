#include "elements/solvers/axis_transform.hpp"

#include <Eigen/Eigenvalues>
#include <numbers>

#include "elements/operators/element_data.hpp"

namespace weft {
namespace {

constexpr int shortest_folded = 16;  // The halves of a shorter axis would be much padding.

// A kernel::LineTransform on the host.
struct LinePlan {
  struct Block {
    Eigen::MatrixXd to_modes;
    int from;
    int to;
    int stride = 1;
  };

  void add_group(const std::vector<kernel::NodeSlot>& group) {
    std::ranges::copy(group, std::back_inserter(images[group.size()]));
  }

  int spare = 0;
  std::array<std::vector<kernel::NodeSlot>, 5> images;  // By the size of their groups.
  std::vector<Block> blocks;
  int first_mode = 0;
  std::vector<double> eigenvalues;
};

int cells_of(const TensorGrid::Axis& axis) { return static_cast<int>(axis.edges.size()) - 1; }

int cells_in_block(const TensorGrid::Axis& axis) {
  return cells_of(axis) / (cells_of(axis) % 2 == 0 ? 2 : 1);
}

bool repeats(const TensorGrid::Axis& axis) {
  const std::vector<double>& edges = axis.edges;
  const double rounding = 4e-15 * std::max(std::abs(edges.front()), std::abs(edges.back()));
  for (int i = 0; i < cells_of(axis); ++i) {
    const double even = std::lerp(edges.front(), edges.back(), 1.0 * i / cells_of(axis));
    if (std::abs(edges[i] - even) > rounding) return false;
  }
  return axis.is_periodic;
}

bool folds(const TensorGrid::Axis& axis, HeldEnds held) {
  return axis.nodes >= shortest_folded && held[0] == held[1] && is_symmetric(axis);
}

int dense_cost(const TensorGrid::Axis& axis, HeldEnds held) {
  return folds(axis, held) ? axis.nodes / 2 : axis.nodes;
}

// One block, or one for the even modes and one for the odd.
void plan_dense(LinePlan& plan, const Space& space, const FoldedAxis& folded, HeldEnds held) {
  const int half = folded.nodes;
  const int first_with_image = folded.axis.is_periodic ? 1 : 0;
  plan.first_mode = plan.spare;
  for (int node = 0; node < half; ++node) {
    std::vector<kernel::NodeSlot> group{{node, node}};
    if (const auto image = folded.image_of(node))
      group.push_back({*image, half + node - first_with_image});
    plan.add_group(group);
  }
  const auto add_block = [&](bool are_odd, int first_node, int size, int slot) {
    const AxisModes modes(space, folded, held, are_odd, half);
    const std::vector<double> by_node = modes.by_node.to_host();
    plan.blocks.push_back(
        {Eigen::MatrixXd::Map(by_node.data(), half, half).block(0, first_node, size, size), slot,
         plan.spare + slot});
    std::copy_n(modes.eigenvalues.begin(), size, plan.eigenvalues.begin() + slot);
  };
  add_block(false, 0, half, 0);
  if (folded.is_folded) add_block(true, first_with_image, folded.axis.nodes - half, half);
}

// On equal elements round a period, each mode is a wave from element to element, times one shape
// within them. A Hartley transform over the elements thus leaves blocks of the order's size.
//
// An element's rows are the sums of its inner nodes with their images, their differences, its first
// node and any middle one.
struct Waves {
  [[nodiscard]] int pairs() const { return (order - 1) / 2; }
  [[nodiscard]] bool is_odd(int row) const { return row >= pairs() && row < 2 * pairs(); }
  [[nodiscard]] int node_of(int row) const {
    if (row < 2 * pairs()) return row < pairs() ? row + 1 : order - 1 - (row - pairs());
    return row == 2 * pairs() ? 0 : order / 2;
  }
  [[nodiscard]] double at(int row, int number, int cell) const {
    const int half_cells = number * (2 * cell + (node_of(row) == 0 ? 0 : 1)) % (2 * cells);
    const double phase = std::numbers::pi * half_cells / cells;
    return std::sin(phase) + (is_odd(row) ? -1 : 1) * std::cos(phase);
  }

  int order;
  int cells;
};

// The shapes of a wave's modes, as rows, and their eigenvalues. `half` is of an element's length.
auto shapes_of_wave(const Space& space, const Waves& waves, int number, double half) {
  const int order = waves.order;
  const Matrix entries = stiffness_matrix(space.maps());
  const Eigen::MatrixXd reference =
      Eigen::MatrixXd::Map(entries.values.data(), order + 1, order + 1) / half;
  Eigen::MatrixXd stiffness = Eigen::MatrixXd::Zero(order, order);
  Eigen::VectorXd mass = Eigen::VectorXd::Zero(order);
  for (int cell = 0; cell < waves.cells; ++cell) {
    Eigen::MatrixXd rows = Eigen::MatrixXd::Zero(order + 1, order);
    for (int row = 0; row < order; ++row) {
      const int node = waves.node_of(row);
      // A difference is the lower node less its image, whose row it takes.
      rows(order - node, row) = waves.at(row, number, node == 0 ? cell + 1 : cell);
      rows(node, row) = (waves.is_odd(row) ? -1 : 1) * waves.at(row, number, cell);
      mass[row] += half * space.maps().rule().weights[node] * rows.col(row).squaredNorm();
    }
    stiffness += rows.transpose().lazyProduct(reference.lazyProduct(rows).eval());
  }
  const Eigen::VectorXd scale = mass.cwiseSqrt().cwiseInverse();
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> found(scale.asDiagonal() * stiffness *
                                                             scale.asDiagonal());
  return std::pair<Eigen::MatrixXd, Eigen::VectorXd>(
      (scale.asDiagonal() * found.eigenvectors()).transpose(), found.eigenvalues());
}

// Slots go by row and then by element. Where there are elements half a period apart, their sums
// give the even wave numbers and their differences the odd.
void plan_repeating(LinePlan& plan, const Space& space, const TensorGrid::Axis& axis) {
  const Waves waves{space.mesh().order, cells_of(axis)};
  const int order = waves.order;
  const int cells = waves.cells;
  const int size = cells_in_block(axis);
  const auto number_in = [&, parts = cells / size](int i) { return i % size * parts + i / size; };
  for (int row = 0; row < order; ++row) {
    for (int first = 0; first < size && !waves.is_odd(row); ++first) {
      std::vector<kernel::NodeSlot> group;
      for (int cell = first; cell < cells; cell += size) {
        const auto add = [&](int own) {
          group.push_back({cell * order + waves.node_of(own), own * cells + cell});
        };
        add(row);
        if (row < waves.pairs()) add(row + waves.pairs());
      }
      plan.add_group(group);
    }
    for (int first = 0; first < cells; first += size) {
      Eigen::MatrixXd block(size, size);
      for (int k = 0; k < size * size; ++k)
        block(k / size, k % size) = waves.at(row, number_in(first + k / size), k % size);
      plan.blocks.push_back({block, row * cells + first, plan.spare + row * cells + first});
    }
  }
  const double half = (axis.edges.back() - axis.edges.front()) / (2 * cells);
  for (int i = 0; i < cells; ++i) {
    const auto [shapes, eigenvalues] = shapes_of_wave(space, waves, number_in(i), half);
    plan.blocks.push_back({shapes, plan.spare + i, i, cells});
    for (int row = 0; row < order; ++row) plan.eigenvalues[row * cells + i] = eigenvalues[row];
  }
  plan.eigenvalues[0] = 0;
}

std::vector<double> in_tiles(const Eigen::MatrixXd& matrix, int height) {
  std::vector<double> entries;
  for (Index top = 0; top < matrix.rows(); top += height) {
    for (Index column = 0; column < matrix.cols(); ++column) {
      for (Index row = top; row < top + height; ++row)
        entries.push_back(row < matrix.rows() ? matrix(row, column) : 0);
    }
  }
  return entries;
}

}  // namespace

int transform_cost(const Space& space, const TensorGrid::Axis& axis, HeldEnds held) {
  if (space.device().features().is_gpu()) return axis.nodes;
  constexpr int overhead = 4;  // Of small blocks.
  const int dense = dense_cost(axis, held);
  if (!repeats(axis)) return dense;
  return std::min(dense, cells_in_block(axis) + axis.nodes / cells_of(axis) + overhead);
}

AxisTransform::AxisTransform(const Space& space, const TensorGrid::Axis& axis, HeldEnds held) {
  const int width = space.pack_lanes<double>();
  LinePlan plan{.spare = (axis.nodes + width - 1) / width * width,
                .eigenvalues = std::vector<double>(axis.nodes)};
  const bool is_gpu = space.device().features().is_gpu();
  if (transform_cost(space, axis, held) < dense_cost(axis, held)) {
    plan_repeating(plan, space, axis);
  } else {
    plan_dense(plan, space, {axis, !is_gpu && folds(axis, held)}, held);
  }
  eigenvalues = plan.eigenvalues;
  for (const double eigenvalue : eigenvalues) {
    if (eigenvalue > 0) lowest = std::min(lowest, eigenvalue);
    highest = std::max(highest, eigenvalue);
  }
  std::vector<kernel::NodeSlot> images;
  for (const int size : {4, 2, 1}) std::ranges::copy(plan.images[size], std::back_inserter(images));

  Device& device = space.device();
  const auto keep = [&](const Eigen::MatrixXd& matrix) {
    return tables.keep(device, in_tiles(matrix, is_gpu ? axis.nodes : kernel::rows_in_tile(width)));
  };
  std::vector<kernel::LineBlock> to_modes;
  std::vector<kernel::LineBlock> to_nodes;
  for (const auto& [matrix, from, to, stride] : plan.blocks) {
    const auto size = static_cast<int>(matrix.rows());
    to_modes.push_back({keep(matrix), size, from, to, stride});
    to_nodes.push_back({keep(matrix.transpose()), size, to, from, stride});
  }
  std::ranges::reverse(to_nodes);
  view = {.images = tables.keep(device, images),
          .fours = static_cast<int>(plan.images[4].size() / 4),
          .twos = static_cast<int>(plan.images[2].size() / 2),
          .nodes = axis.nodes,
          .spare = plan.spare,
          .to_modes = tables.keep(device, to_modes),
          .to_nodes = tables.keep(device, to_nodes),
          .blocks = static_cast<int>(to_modes.size()),
          .first_mode = plan.first_mode,
          .eigenvalues = tables.keep(device, plan.eigenvalues)};
}

}  // namespace weft
