#include "elements/solvers/tensor_solver.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "elements/operators/operators.hpp"
#include "elements/solvers/axis_transform.hpp"
#include "elements/solvers/pencils.hpp"
#include "elements/solvers/tensor_solver_in_groups.kernel.hpp"

namespace weft {
namespace {

constexpr int longest_axis = 640;  // Finding its modes takes the cube of this.
static_assert(longest_axis + 16 <= kernel::longest_line);
// Each rank talks to many others in a solve, where an iterative one talks to its neighbours.
constexpr int length_for_each_rank = 4;

using Sides = std::array<HeldEnds, 3>;

int groups_of(int size, Index count) { return static_cast<int>((count + size - 1) / size); }

int group_for(const TensorGrid::Axis& axis) { return 64 * groups_of(64, axis.nodes); }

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

// Collective. None unless the nodes that are held are those of whole sides.
std::optional<Sides> held_sides(const TensorGrid& grid, const std::vector<bool>& is_held,
                                const Communicator& ranks) {
  const auto lies_on = [&](Index node, int side) {
    const TensorGrid::Axis& axis = grid.axes[side / 2];
    return grid.indices[node][side / 2] == side % 2 * (axis.nodes - 1);
  };
  Sides sides{};
  std::vector<bool> is_explained(is_held.size());
  for (int side = 0; side < 6; ++side) {
    if (grid.axes[side / 2].edges.empty() || grid.axes[side / 2].is_periodic) continue;
    bool is_loose = false;
    for (Index node = 0; node < std::ssize(is_held); ++node)
      is_loose |= lies_on(node, side) && !is_held[node];
    if (ranks.any(is_loose)) continue;
    sides[side / 2][side % 2] = true;
    for (Index node = 0; node < std::ssize(is_held); ++node) {
      if (lies_on(node, side)) is_explained[node] = true;
    }
  }
  return ranks.any(is_explained != is_held) ? std::nullopt : std::optional(sides);
}

}  // namespace

// What the solvers on a space share.
struct TensorWorkspace {
  TensorWorkspace(const Space& space, const TensorGrid& grid)
      : pencils(space, grid),
        width(space.pack_lanes<double>()),
        is_gpu(space.device().features().is_gpu()) {
    for (const int axis : pencils.axes()) {
      const int size = group_for(grid.axes[axis]);
      const KernelSource source =
          is_gpu ? KernelSource{"elements/solvers/tensor_solver_in_groups.kernel.hpp",
                                fmt::format("TransformLinesInGroups<{}>", size)}
                 : KernelSource{"elements/solvers/tensor_solver.kernel.hpp",
                                fmt::format("TransformLines<{}>", width)};
      passes.push_back({{space.device(), source}, size});
    }
  }

  void transform(int stage, const kernel::LineArguments& lines) const {
    const auto& [pass, size] = passes[stage];
    if (is_gpu)
      return pass.launch(Index{size} * groups_of(kernel::lines_in_group, lines.lines), lines);
    const int in_team = kernel::packs_in_tile * (stage + 1 == std::ssize(passes) ? width : 1);
    pass.launch(groups_of(in_team, lines.lines), lines);
  }

  TensorSolver::Component component(const Space& space, const TensorGrid& grid, const Sides& held) {
    TensorSolver::Component made;
    for (const int axis : pencils.axes()) {
      made.transforms.push_back(known_transforms.get(
          axis, held[axis], [&] { return AxisTransform(space, grid.axes[axis], held[axis]); }));
    }
    std::vector<double> sums;
    for (const auto& [i, j] : pencils.last_lines()) {
      sums.push_back(made.transforms[0]->eigenvalues[i] +
                     (space.dimension() == 3 ? made.transforms[1]->eigenvalues[j] : 0));
    }
    while (sums.size() % (kernel::packs_in_tile * width) != 0) sums.push_back(sums.back());
    made.line_eigenvalues = {space.device(), sums};
    return made;
  }

  Pencils pencils;
  int width;
  bool is_gpu;
  // By stage, with the size of their groups on a GPU.
  std::vector<std::pair<Kernel<kernel::LineArguments>, int>> passes;
  Pool<AxisTransform, int, HeldEnds> known_transforms;  // By their axis.
};

std::unique_ptr<TensorSolver> TensorSolver::make(Space& space, const Algebra& algebra,
                                                 const ConstrainedNodes& constrained,
                                                 int components, int longest) {
  const Communicator& ranks = space.engine().ranks;
  // Ranks on unlike processors would not agree on what a pack is.
  if (ranks.min(space.lanes()) != ranks.max(space.lanes())) return nullptr;
  const std::optional<TensorGrid> grid = find_tensor_grid(space, longest_axis);
  if (!grid) return nullptr;
  const Features features = space.device().features();
  for (const TensorGrid::Axis& axis : grid->axes) {
    const std::size_t bytes = group_for(axis) * kernel::lines_in_group * sizeof(double);
    if (features.is_gpu() &&
        (group_for(axis) > features.largest_group || bytes > features.local_bytes))
      return nullptr;
  }

  std::vector<Sides> sides;
  const int for_ranks = length_for_each_rank * (ranks.size() - 1);
  int length = 0;
  for (int c = 0; c < components; ++c) {
    const auto nodes = held_nodes(space, constrained, c);
    if (ranks.any(!nodes) || !nodes) return nullptr;
    const auto held = held_sides(*grid, *nodes, ranks);
    if (!held) return nullptr;
    sides.push_back(*held);
    int cost = for_ranks;
    int nodes_that_count = for_ranks;
    for (int axis = 0; axis < space.dimension(); ++axis) {
      const int own = transform_cost(space, grid->axes[axis], (*held)[axis]);
      cost += own;
      nodes_that_count += std::min(grid->axes[axis].nodes, 2 * own);
    }
    if (nodes_that_count > longest) return nullptr;
    length = std::max(length, cost);
  }

  auto work = space.pools().tensor_workspace.get([&] { return TensorWorkspace(space, *grid); });
  std::vector<Component> made;
  made.reserve(components);
  for (const Sides& held : sides) made.push_back(work->component(space, *grid, held));
  const bool is_held = ranks.any(!constrained.fixed.empty() || !constrained.sliding.empty());
  auto solver =
      std::make_unique<TensorSolver>(algebra, std::move(work), std::move(made), length, !is_held);
  if (!features.is_gpu() || solver->inverts_noise(space, constrained)) return solver;
  space.engine().log("The direct solver for boxes is dropped: its result is wrong on this device");
  return nullptr;
}

// Its solves are not checked, and GPUs differ too much to be taken on trust. The rate makes the
// matrix well conditioned.
bool TensorSolver::inverts_noise(Space& space, const ConstrainedNodes& constrained) const {
  const auto components = static_cast<int>(components_.size());
  const Constraints<double> constraints(space.device(), constrained, components);
  const Field noise = operators::noise(space);
  Field u = space.field(components);
  Field b = space.field(components);
  algebra_.add_constant(u, 1);
  algebra_.weigh(u, noise, u);
  constraints.apply(u);
  double rate = 1 / std::pow(space.volume(), 2.0 / space.dimension());
  for (const auto& transform : components_.front().transforms) rate += transform->highest;
  operators::helmholtz<double>(space, components).add(b, -1, u, -rate);
  constraints.apply(b);
  invert(u, 1, b, {.rate = rate});
  return algebra_.largest_magnitude(u) <= 1e-4 * algebra_.largest_magnitude(noise);
}

TensorSolver::TensorSolver(const Algebra& algebra, std::shared_ptr<TensorWorkspace> workspace,
                           std::vector<Component> components, int length, bool is_free)
    : algebra_(algebra),
      workspace_(std::move(workspace)),
      components_(std::move(components)),
      length_(length),
      is_free_(is_free) {}

void TensorSolver::invert(Field& result, double keep, const Field& b, const System& system) const {
  Pencils& pencils = workspace_->pencils;
  const int last = static_cast<int>(pencils.axes().size()) - 1;
  for (int c = 0; c < b.layout().components; ++c) {
    const auto transform = [&](int stage, bool is_to_modes) {
      kernel::LineArguments lines = pencils.lines(stage);
      lines.transform = components_[c].transforms[stage]->view;
      lines.is_to_modes = is_to_modes;
      if (stage == last) lines.line_eigenvalues = components_[c].line_eigenvalues.data();
      lines.scale = system.diffusivity;
      lines.shift = system.rate;
      workspace_->transform(stage, lines);
    };
    pencils.load(b.component(c));
    for (int stage = 0; stage <= last; ++stage) {
      if (stage > 0) pencils.enter(stage);
      transform(stage, true);
    }
    for (int stage = last; stage > 0; --stage) {
      pencils.leave(stage);
      transform(stage - 1, false);
    }
    pencils.store(result.component(c), keep != 0);
  }
}

// What a solve may leave of the residual: rounding, times the condition number.
double TensorSolver::relative_rounding(const System& system) const {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = 0;
  for (const auto& transform : components_.front().transforms) {
    lowest = std::min(lowest, transform->lowest);
    highest += transform->highest;
  }
  return 1e-14 + 1e-15 * system.diffusivity * highest / (system.diffusivity * lowest + system.rate);
}

Convergence TensorSolver::solve(Field& u, Field& b, const System& system, const Target& target) {
  const double rounding = relative_rounding(system);
  const Later<double> norm = algebra_.norm_later(b);
  Convergence state;
  if (is_free_) {
    invert(u, 0, b, system);
    state = {1, rounding * norm()};
    if (!(state.residual > target(norm()))) return state;
  }
  system.add_product(b, -1, u);
  state.residual = algebra_.norm(b);
  const double goal = target(std::max(norm(), state.residual));
  // However small a residual is beside the whole, it may be all that changes.
  while (state.residual > (state.iterations == 0 ? 0 : goal)) {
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
