#include "elements/solvers/tensor_solver.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "elements/solvers/axis_modes.hpp"

namespace weft {
namespace {

constexpr const char* tensor_file = "elements/solvers/tensor_solver.kernel.hpp";
constexpr int longest_axis = 640;    // Finding its modes takes the cube of this.
constexpr int shortest_folded = 24;  // The half of a shorter axis would be much padding.

using Sides = std::array<HeldEnds, 3>;

int rounded_up(int count, int multiple) { return (count + multiple - 1) / multiple * multiple; }

// An odd number of cache lines keeps arrays out of each other's sets.
Index in_odd_lines(Index values) { return (values + 7) / 16 * 16 + 8; }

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

std::optional<Sides> held_sides(const TensorGrid& grid, const std::vector<bool>& is_held) {
  const auto for_each_node = [&](const auto& visit) {
    for (int place = 0; place < std::ssize(grid.nodes); ++place) {
      Sides lies_on{};
      for (int rest = place, axis = 0; const auto& [edges, is_periodic, nodes] : grid.axes) {
        if (!edges.empty() && !is_periodic)
          lies_on[axis] = {rest % nodes == 0, rest % nodes == nodes - 1};
        rest /= nodes;
        ++axis;
      }
      visit(is_held[grid.nodes[place]], lies_on);
    }
  };
  Sides sides{};
  for (int axis = 0; axis < 3; ++axis)
    sides[axis].fill(grid.axes[axis].edges.size() > 1 && !grid.axes[axis].is_periodic);
  for_each_node([&](bool held, const Sides& lies_on) {
    for (int side = 0; side < 6; ++side)
      sides[side / 2][side % 2] &= held || !lies_on[side / 2][side % 2];
  });
  bool fits = true;
  for_each_node([&](bool held, const Sides& lies_on) {
    for (int side = 0; side < 6; ++side)
      held &= !(lies_on[side / 2][side % 2] && sides[side / 2][side % 2]);
    fits &= !held;
  });
  return fits ? std::optional(sides) : std::nullopt;
}

}  // namespace

// What the solvers on a space share, if they fold the same axes.
struct TensorWorkspace {
  TensorWorkspace(const Space& space, const TensorGrid& grid, std::array<bool, 3> folds)
      : axes{{{grid.axes[0], folds[0]}, {grid.axes[1], folds[1]}, {grid.axes[2], folds[2]}}},
        dimension(space.dimension()),
        parts(1 << std::ranges::count(folds, true)),
        tile(axes[0].nodes, space.pack_lanes<double>()),
        pitch(rounded_up(axes[0].nodes, tile.columns())),
        plane(in_odd_lines(Index{pitch} * axes[1].nodes)),
        part_size(in_odd_lines(plane * axes[2].nodes)),
        fold(space.device(), {tensor_file, fmt::format("Fold<{}, {}, true>", tile.width, parts)}),
        unfold(space.device(),
               {tensor_file, fmt::format("Fold<{}, {}, false>", tile.width, parts)}),
        reorder(space.device(), {tensor_file, "TakeFromPlaces"}),
        multiply(space.device(), {tensor_file, fmt::format("MatrixProduct<{}, {}, {}>", tile.width,
                                                           tile.rows, tile.packs)}),
        values(space.device(), parts * part_size),
        spare(space.device(), part_size) {
    place_nodes(space.device(), grid);
  }

  // A part or an image has a bit for each folded axis.
  [[nodiscard]] bool has_bit(int part, int axis) const {
    for (const FoldedAxis& earlier : std::span(axes).first(axis))
      part >>= earlier.is_folded ? 1 : 0;
    return axes[axis].is_folded && part % 2 == 1;
  }

  void place_nodes(Device& device, const TensorGrid& grid) {
    std::vector<int> places(grid.nodes.size());
    std::vector<int> table(parts * part_size, static_cast<int>(grid.nodes.size()));
    for (Index i = 0; i < std::ssize(grid.nodes); ++i) {
      const std::array<Index, 3> strides{1, pitch, plane};
      Index place = 0;
      int image = 0;
      for (Index rest = i, bit = 1, axis = 0; const FoldedAxis& folded : axes) {
        const auto node = static_cast<int>(rest % folded.axis.nodes);
        const bool is_image = node >= folded.nodes;
        place += strides[axis++] * (is_image ? folded.image_of(node).value() : node);
        image += is_image ? static_cast<int>(bit) : 0;
        bit *= folded.is_folded ? 2 : 1;
        rest /= folded.axis.nodes;
      }
      table[(place / tile.width * parts + image) * tile.width + place % tile.width] = grid.nodes[i];
      places[grid.nodes[i]] = static_cast<int>(image * part_size + place);
    }
    images = {device, table};
    place_of_node = {device, places};
  }

  // The product of a part with a matrix of modes along an axis.
  void transform(double* result, const double* part, int axis, const AxisModes& modes,
                 bool to_modes, kernel::ProductArguments product) const {
    const int lines = axes[1].nodes;
    const int planes = axes[2].nodes;
    const kernel::Strided<const double> matrix{
        (to_modes == (axis == 0) ? modes.by_node : modes.by_mode).data(), modes.pitch, 0};
    const bool is_last = axis == 2;
    const kernel::Strided<const double> data{part, is_last ? plane : pitch, is_last ? 0 : plane};
    product.result = {result, data.row_stride, data.batch_stride};
    product.left = axis == 0 ? data : matrix;
    product.right = axis == 0 ? matrix : data;
    product.rows = is_last ? planes : lines;
    product.depth = axes[axis].nodes;
    product.row_tiles = rounded_up(product.rows, tile.rows) / tile.rows;
    product.column_tiles = pitch / tile.columns() * (is_last ? lines : 1);
    multiply.launch(Index{product.row_tiles} * product.column_tiles * (is_last ? 1 : planes),
                    product);
  }

  std::array<FoldedAxis, 3> axes;
  int dimension;
  int parts;
  Tile tile;
  int pitch;    // Of a line along x,
  Index plane;  // and of a plane.
  Index part_size;
  Kernel<kernel::FoldArguments> fold;
  Kernel<kernel::FoldArguments> unfold;
  Kernel<kernel::TakeFromPlaces> reorder;
  Kernel<kernel::ProductArguments> multiply;
  Buffer<int> images;
  Buffer<int> place_of_node;
  Buffer<double> values;
  Buffer<double> spare;
  // By the axis, the ends that are held, and whether they are odd.
  Pool<AxisModes, int, std::array<bool, 2>, bool> known_modes;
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

  std::vector<Sides> sides;
  for (int c = 0; c < components; ++c) {
    const auto nodes = held_nodes(space, constrained, c);
    const auto own = nodes ? held_sides(*grid, *nodes) : std::nullopt;
    if (!own) return nullptr;
    sides.push_back(*own);
  }
  std::array<bool, 3> folds{};
  for (int axis = 0; axis < space.dimension(); ++axis) {
    folds[axis] =
        grid->axes[axis].nodes >= shortest_folded && is_symmetric(grid->axes[axis]) &&
        std::ranges::all_of(sides, [&](const Sides& own) { return own[axis][0] == own[axis][1]; });
  }
  auto work = space.pools().tensor_workspaces.get(
      folds, [&] { return TensorWorkspace(space, *grid, folds); });
  std::vector<Part> parts;
  for (const Sides& held : sides) {
    for (int part = 0; part < work->parts; ++part)
      parts.push_back(make_part(space, *work, held, part));
  }
  return std::make_unique<TensorSolver>(algebra, std::move(work), std::move(parts),
                                        constrained.fixed.empty() && constrained.sliding.empty());
}

TensorSolver::Part TensorSolver::make_part(Space& space, TensorWorkspace& work, const Sides& held,
                                           int number) {
  Part part;
  for (int axis = 0; axis < work.dimension; ++axis) {
    const bool is_odd = work.has_bit(number, axis);
    part.modes[axis] = work.known_modes.get(axis, held[axis], is_odd, [&] {
      return AxisModes(space, work.axes[axis], held[axis], is_odd,
                       axis == 0 ? work.pitch : work.axes[axis].nodes);
    });
  }
  std::vector<double> sums;
  for (const double across : work.dimension == 3 ? part.modes[1]->eigenvalues : std::vector{0.0}) {
    for (const double along : part.modes[0]->eigenvalues) sums.push_back(along + across);
  }
  part.plane_eigenvalues = {space.device(), sums};
  return part;
}

TensorSolver::TensorSolver(const Algebra& algebra, std::shared_ptr<TensorWorkspace> workspace,
                           std::vector<Part> parts, bool is_free)
    : algebra_(algebra),
      workspace_(std::move(workspace)),
      parts_(std::move(parts)),
      is_free_(is_free) {}

int TensorSolver::length() const {
  const auto& axes = workspace_->axes;
  return axes[0].nodes + axes[1].nodes + axes[2].nodes;
}

// One part at a time, which may then stay in the cache.
void TensorSolver::invert(Field& result, double keep, const Field& b, const System& system) const {
  TensorWorkspace& work = *workspace_;
  const Index packs = work.part_size / work.tile.width;
  for (int c = 0; c < b.layout().components; ++c) {
    const kernel::FoldArguments folding{work.values.data(), work.part_size, b.component(c),
                                        work.images.data()};
    work.fold.launch(packs, folding);
    for (int part = 0; part < work.parts; ++part)
      invert(work.values.data() + part * work.part_size, parts_[c * work.parts + part], system);
    if (work.parts > 1) work.unfold.launch(packs, folding);
    work.reorder.launch(b.layout().nodes,
                        {result.component(c), work.values.data(), work.place_of_node.data(), keep});
  }
}

void TensorSolver::invert(double* values, const Part& part, const System& system) const {
  double* other = workspace_->spare.data();
  const auto transform = [&](int axis, bool to_modes, const kernel::ProductArguments& division) {
    workspace_->transform(other, values, axis, *part.modes[axis], to_modes, division);
    std::swap(values, other);
  };
  const int last = workspace_->dimension - 1;
  for (int axis = 0; axis < last; ++axis) transform(axis, true, {});
  transform(last, true,
            {.row_terms = part.modes[last]->on_device.data(),
             .column_terms = part.plane_eigenvalues.data(),
             .scale = system.diffusivity,
             .shift = system.rate});
  for (int axis = last; axis >= 0; --axis) transform(axis, false, {});
}

// What a solve may leave of the residual: rounding, times the condition number.
double TensorSolver::relative_rounding(const System& system) const {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = 0;
  for (const Part& part : std::span(parts_).first(workspace_->parts)) {
    double sum = 0;
    for (const auto& modes : std::span(part.modes).first(workspace_->dimension)) {
      lowest = std::min(lowest, modes->lowest);
      sum += modes->highest;
    }
    highest = std::max(highest, sum);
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
