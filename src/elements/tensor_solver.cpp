#include "elements/tensor_solver.hpp"

#include <Eigen/Eigenvalues>

#include "elements/element_data.hpp"
#include "elements/tensor_grid.hpp"

namespace weft {
namespace {

constexpr const char* file = "elements/tensor_solver.kernel.hpp";
constexpr int longest_axis = 640;  // Finding its modes takes the cube of this.

using Ends = std::array<bool, 2>;

int rounded_up(int count, int multiple) { return (count + multiple - 1) / multiple * multiple; }

// The tile of a product, which should fill the registers and waste little on padding.
struct Tile {
  Tile(int columns, int pack_width) : width(pack_width) {
    const int sums = width >= 8 ? 24 : 12;
    const int needed = rounded_up(columns, width) / width;
    double least = std::numeric_limits<double>::infinity();
    for (int count = 1; count <= sums / 3; ++count) {
      const int height = std::min(8, sums / count);
      const double loads = 1.0 / count + 1.0 / height;
      const double cost = rounded_up(needed, count) * (1 + loads / 4);
      if (cost < least) std::tie(least, packs, rows) = std::tuple(cost, count, height);
    }
  }
  [[nodiscard]] int columns() const { return packs * width; }

  int width;
  int packs = 1;
  int rows = 1;
};

// For each node of the space.
std::optional<std::vector<bool>> held_nodes(const Space& space, const ConstrainedNodes& constrained,
                                            int component) {
  std::vector<bool> is_held(space.nodes());
  for (const int node : constrained.fixed) is_held[node] = true;
  const std::size_t dimension = space.dimension();
  for (std::size_t i = 0; i < constrained.sliding.size(); ++i) {
    const double kept = constrained.projectors[(i * dimension + component) * dimension + component];
    if (std::abs(kept - std::round(kept)) > 1e-14) return std::nullopt;
    is_held[constrained.sliding[i]] = kept < 0.5;
  }
  return is_held;
}

std::optional<std::array<Ends, 3>> held_sides(const TensorGrid& grid,
                                              const std::vector<bool>& is_held) {
  const auto for_each_node = [&](const auto& visit) {
    for (int place = 0; place < std::ssize(grid.nodes); ++place) {
      std::array<Ends, 3> lies_on{};
      for (int rest = place, axis = 0; const auto& [edges, is_periodic, nodes] : grid.axes) {
        if (!edges.empty() && !is_periodic)
          lies_on[axis] = {rest % nodes == 0, rest % nodes == nodes - 1};
        rest /= nodes;
        ++axis;
      }
      visit(is_held[grid.nodes[place]], lies_on);
    }
  };
  std::array<Ends, 3> sides{};
  for (int axis = 0; axis < 3; ++axis)
    sides[axis].fill(grid.axes[axis].edges.size() > 1 && !grid.axes[axis].is_periodic);
  for_each_node([&](bool held, const std::array<Ends, 3>& lies_on) {
    for (int side = 0; side < 6; ++side)
      sides[side / 2][side % 2] &= held || !lies_on[side / 2][side % 2];
  });
  bool fits = true;
  for_each_node([&](bool held, const std::array<Ends, 3>& lies_on) {
    for (int side = 0; side < 6; ++side)
      held &= !(lies_on[side / 2][side % 2] && sides[side / 2][side % 2]);
    fits &= !held;
  });
  return fits ? std::optional(sides) : std::nullopt;
}

}  // namespace

// The solutions of  stiffness s = λ mass s  along one axis, orthonormal under the mass. Each held
// end leaves one that is all zeros.
struct TensorSolver::Modes {
  Modes(const Space& space, const TensorGrid::Axis& axis, Ends held, int row_length)
      : pitch(row_length) {
    const int order = space.mesh().order;
    const Matrix reference = stiffness_matrix(space.maps());
    const std::vector<double>& weights = space.maps().rule().weights;
    Eigen::MatrixXd stiffness = Eigen::MatrixXd::Zero(axis.nodes, axis.nodes);
    Eigen::VectorXd mass = Eigen::VectorXd::Zero(axis.nodes);
    for (int element = 0; element + 1 < std::ssize(axis.edges); ++element) {
      const double half = (axis.edges[element + 1] - axis.edges[element]) / 2;
      const auto node = [&](int i) { return (element * order + i) % axis.nodes; };
      for (int i = 0; i <= order; ++i) {
        mass[node(i)] += weights[i] * half;
        for (int j = 0; j <= order; ++j) stiffness(node(i), node(j)) += reference(i, j) / half;
      }
    }
    const int first = held[0] ? 1 : 0;
    const int count = axis.nodes - first - (held[1] ? 1 : 0);
    Eigen::MatrixXd table = Eigen::MatrixXd::Zero(pitch, pitch);
    eigenvalues.resize(pitch);
    if (count > 0) {
      const Eigen::VectorXd scale = mass.segment(first, count).cwiseSqrt().cwiseInverse();
      const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> found(
          scale.asDiagonal() * stiffness.block(first, first, count, count) * scale.asDiagonal());
      table.block(first, 0, count, count) = scale.asDiagonal() * found.eigenvectors();
      Eigen::VectorXd::Map(eigenvalues.data(), count) = found.eigenvalues();
      if (count == axis.nodes) eigenvalues[0] = 0;  // The constant's.
      lowest = eigenvalues[count == axis.nodes && count > 1 ? 1 : 0];
      highest = eigenvalues[count - 1];
    }
    by_mode = {space.device(), std::vector(table.data(), table.data() + table.size())};
    table.transposeInPlace();
    by_node = {space.device(), std::vector(table.data(), table.data() + table.size())};
    on_device = {space.device(), eigenvalues};
  }

  int pitch;
  Buffer<double> by_mode;  // A row for each.
  Buffer<double> by_node;
  std::vector<double> eigenvalues;
  Buffer<double> on_device;
  double lowest = 0;  // But for the constant's.
  double highest = 0;
};

// What all solvers on a space share.
struct TensorSolver::Workspace {
  Workspace(const Space& space, TensorGrid found)
      : grid(std::move(found)),
        dimension(space.dimension()),
        tile(grid.axes[0].nodes, space.pack_lanes<double>()),
        pitch(rounded_up(grid.axes[0].nodes, tile.columns())),
        // An odd number of cache lines keeps the planes out of each other's sets.
        plane((pitch * grid.axes[1].nodes + 7) / 16 * 16 + 8),
        reorder(space.device(), {file, "TakeFromPlaces"}),
        multiply(space.device(), {file, fmt::format("MatrixProduct<{}, {}, {}>", tile.width,
                                                    tile.rows, tile.packs)}) {
    std::vector<int> nodes(plane * grid.axes[2].nodes, static_cast<int>(space.nodes()));
    std::vector<int> places(space.nodes());
    for (Index i = 0; i < space.nodes(); ++i) {
      const Index line = i / grid.axes[0].nodes;
      const Index place = line / grid.axes[1].nodes * plane + line % grid.axes[1].nodes * pitch +
                          i % grid.axes[0].nodes;
      nodes[place] = grid.nodes[i];
      places[grid.nodes[i]] = static_cast<int>(place);
    }
    node_at_place = {space.device(), nodes};
    place_of_node = {space.device(), places};
    values = {space.device(), node_at_place.size()};
    spare = {space.device(), node_at_place.size()};
  }

  // Replaces the values by their product with a matrix of modes along an axis.
  void transform(int axis, const Modes& modes, bool to_modes,
                 kernel::ProductArguments product = {}) {
    const int lines = grid.axes[1].nodes;
    const int planes = grid.axes[2].nodes;
    const kernel::Strided<const double> matrix{
        (to_modes == (axis == 0) ? modes.by_node : modes.by_mode).data(), modes.pitch, 0};
    const bool is_last = axis == 2;
    const kernel::Strided<const double> data{values.data(), is_last ? plane : pitch,
                                             is_last ? 0 : plane};
    product.result = {spare.data(), data.row_stride, data.batch_stride};
    product.left = axis == 0 ? data : matrix;
    product.right = axis == 0 ? matrix : data;
    product.rows = is_last ? planes : lines;
    product.depth = grid.axes[axis].nodes;
    product.row_tiles = rounded_up(product.rows, tile.rows) / tile.rows;
    product.column_tiles = pitch / tile.columns() * (is_last ? lines : 1);
    multiply.launch(Index{product.row_tiles} * product.column_tiles * (is_last ? 1 : planes),
                    product);
    std::swap(values, spare);
  }

  TensorGrid grid;
  int dimension;
  Tile tile;
  int pitch;    // Of a line along x,
  Index plane;  // and of a plane.
  Kernel<kernel::TakeFromPlaces> reorder;
  Kernel<kernel::ProductArguments> multiply;
  Buffer<int> node_at_place;
  Buffer<int> place_of_node;
  Buffer<double> values;
  Buffer<double> spare;
};

std::unique_ptr<TensorSolver> TensorSolver::make(Space& space, const Algebra& algebra,
                                                 const ConstrainedNodes& constrained,
                                                 int components, int longest) {
  if (space.device().features().is_gpu()) return nullptr;
  std::optional<TensorGrid> grid = find_tensor_grid(space);
  if (!grid) return nullptr;
  int length = 0;
  for (const TensorGrid::Axis& axis : grid->axes)
    length += axis.nodes > longest_axis ? longest + 1 : axis.nodes;
  if (length > longest) return nullptr;

  std::vector<std::array<Ends, 3>> sides;
  for (int c = 0; c < components; ++c) {
    const auto nodes = held_nodes(space, constrained, c);
    const auto own = nodes ? held_sides(*grid, *nodes) : std::nullopt;
    if (!own) return nullptr;
    sides.push_back(*own);
  }
  auto workspace =
      space.shared<Workspace>("tensor workspace", [&] { return Workspace(space, *grid); });
  std::vector<Axes> axes(components);
  for (int c = 0; c < components; ++c) {
    for (int axis = 0; axis < space.dimension(); ++axis) {
      const Ends held = sides[c][axis];
      axes[c][axis] =
          space.shared<Modes>(fmt::format("modes {} {} {}", axis, held[0], held[1]), [&] {
            return Modes(space, grid->axes[axis], held,
                         axis == 0 ? workspace->pitch : grid->axes[axis].nodes);
          });
    }
  }
  return std::make_unique<TensorSolver>(algebra, std::move(workspace), std::move(axes),
                                        constrained.fixed.empty() && constrained.sliding.empty());
}

TensorSolver::TensorSolver(const Algebra& algebra, std::shared_ptr<Workspace> workspace,
                           std::vector<Axes> axes, bool is_free)
    : algebra_(algebra),
      workspace_(std::move(workspace)),
      axes_(std::move(axes)),
      is_free_(is_free) {
  for (const Axes& own : axes_) {
    std::vector<double> sums;
    for (const double across :
         workspace_->dimension == 3 ? own[1]->eigenvalues : std::vector{0.0}) {
      for (const double along : own[0]->eigenvalues) sums.push_back(along + across);
    }
    plane_eigenvalues_.emplace_back(*algebra.engine().device, sums);
  }
}

int TensorSolver::length() const {
  const auto& axes = workspace_->grid.axes;
  return axes[0].nodes + axes[1].nodes + axes[2].nodes;
}

void TensorSolver::invert(Field& result, double keep, const Field& b, const System& system) const {
  Workspace& work = *workspace_;
  const int last = work.dimension - 1;
  for (int c = 0; c < std::ssize(axes_); ++c) {
    const Axes& modes = axes_[c];
    work.reorder.launch(work.values.size(),
                        {work.values.data(), b.component(c), work.node_at_place.data(), 0});
    for (int axis = 0; axis < last; ++axis) work.transform(axis, *modes[axis], true);
    work.transform(last, *modes[last], true,
                   {.row_terms = modes[last]->on_device.data(),
                    .column_terms = plane_eigenvalues_[c].data(),
                    .scale = system.diffusivity,
                    .shift = system.rate});
    for (int axis = last; axis >= 0; --axis) work.transform(axis, *modes[axis], false);
    work.reorder.launch(b.layout().nodes,
                        {result.component(c), work.values.data(), work.place_of_node.data(), keep});
  }
}

// What a solve may leave of the residual: rounding, times the condition number.
double TensorSolver::relative_rounding(const System& system) const {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = 0;
  for (const auto& modes : std::span(axes_.front()).first(workspace_->dimension)) {
    lowest = std::min(lowest, modes->lowest);
    highest += modes->highest;
  }
  return 1e-14 + 1e-15 * system.diffusivity * highest / (system.diffusivity * lowest + system.rate);
}

Convergence TensorSolver::solve(Field& u, Field& b, const System& system, const Target& target) {
  const double rounding = relative_rounding(system);
  const double norm = algebra_.norm(b);
  Convergence state;
  if (is_free_) {
    invert(u, 0, b, system);
    state = {1, rounding * norm};
    if (!(state.residual > target(norm))) return state;
  }
  system.add_product(b, -1, u);
  state.residual = algebra_.norm(b);
  const double goal = target(std::max(norm, state.residual));
  while (state.residual > goal) {
    const double before = state.residual;
    if (rounding * before <= goal) {
      invert(u, 1, b, system);
      return {state.iterations + 1, rounding * before};
    }
    if (correction_.size() == 0) correction_ = Field(*algebra_.engine().device, u.layout());
    invert(correction_, 0, b, system);
    algebra_.combine(u, {1.0 * u, 1.0 * correction_});
    system.add_product(b, -1, correction_);
    state = {state.iterations + 1, algebra_.norm(b)};
    if (state.residual > before / 2) break;  // Rounding allows no better.
  }
  return state;
}

}  // namespace weft
