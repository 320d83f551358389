#include "elements/solvers/extruded/extruded_solver.hpp"

#include <fmt/format.h>

#include "elements/solvers/axis_modes.hpp"
#include "elements/solvers/extruded/gpu_planes.hpp"
#include "elements/solvers/extruded/plane_solver.hpp"
#include "elements/space/chambers.hpp"

namespace weft {
namespace {

constexpr const char* extruded_file = "elements/solvers/extruded/extruded.kernel.hpp";

struct HeldParts {
  HeldEnds ends{};
  std::vector<bool> columns;
};

std::optional<HeldParts> held_parts(const Extrusion& extrusion, const std::vector<int>& fixed) {
  const int levels = extrusion.axis.nodes;
  std::vector<bool> is_fixed(extrusion.nodes.size());
  for (const int node : fixed) is_fixed[node] = true;
  const auto is_held = [&](Index column, int level) -> bool {
    return is_fixed[extrusion.nodes[column * levels + level]];
  };
  HeldParts held;
  held.ends.fill(levels > 1 && !extrusion.axis.is_periodic);
  for (int column = 0; column < extrusion.columns; ++column) {
    held.ends = {held.ends[0] && is_held(column, 0), held.ends[1] && is_held(column, levels - 1)};
    held.columns.push_back(is_held(column, levels / 2));
  }
  for (int column = 0; column < extrusion.columns; ++column) {
    for (int level = 0; level < levels; ++level) {
      const bool is_at_end = (level == 0 && held.ends[0]) || (level == levels - 1 && held.ends[1]);
      if (is_held(column, level) != (is_at_end || held.columns[column])) return std::nullopt;
    }
  }
  return held;
}

// The modes of the extruded axis, in whole packs. Those that only fill a pack are all zeros.
struct PackedModes {
  PackedModes(const Space& space, const TensorGrid::Axis& axis, HeldEnds held) {
    const int levels = axis.nodes;
    if (levels == 1) return;
    width = space.pack_lanes<double>();
    const AxisModes modes(space, {axis, false}, held, false, levels);
    const std::vector<double> table = modes.by_mode.to_host();
    const auto count = static_cast<int>(levels - std::ranges::count(held, true));
    const int padded = (levels + width - 1) / width * width;
    shifts.assign(padded, modes.highest);
    to_modes.assign(levels * padded, 0);
    to_levels.assign(padded * padded, 0);
    for (int place = 0; const auto& [mode, shift] : in_order(modes.eigenvalues, count)) {
      shifts[place] = shift;
      for (int level = 0; level < levels; ++level)
        to_modes[level * padded + place] = to_levels[place * padded + level] =
            table[mode * levels + level];
      ++place;
    }
  }

  // Most modes of an even, periodic axis come in twins, which go to the same lanes of two packs.
  [[nodiscard]] std::vector<std::pair<int, double>> in_order(const std::vector<double>& eigenvalues,
                                                             int count) const {
    std::vector<int> twins;
    for (int mode = 0; mode + 1 < count; ++mode) {
      if (eigenvalues[mode + 1] - eigenvalues[mode] < 1e-12 * eigenvalues[mode])
        twins.push_back(mode++);
    }
    twins.resize(twins.size() / width * width);
    std::vector<std::pair<int, double>> order;
    for (std::size_t i = 0; i < 2 * twins.size(); ++i) {
      const int first = twins[i / width / 2 * width + i % width];
      order.emplace_back(first + i / width % 2, eigenvalues[first]);
    }
    for (int mode = 0; mode < count; ++mode) {
      if (std::ranges::count(twins, mode) + std::ranges::count(twins, mode - 1) == 0)
        order.emplace_back(mode, eigenvalues[mode]);
    }
    return order;
  }

  int width = 1;
  std::vector<double> shifts{0};
  std::vector<double> to_modes{1};
  std::vector<double> to_levels{1};
};

template <class Planes>
class ByModes final : public ExtrudedSolver {
 public:
  ByModes(const Space& space, Extrusion extrusion, const HeldParts& held,
          const std::vector<bool>& is_fixed, const std::vector<int>& fixed)
      : space_(space),
        extrusion_(std::move(extrusion)),
        levels_(extrusion_.axis.nodes),
        modes_(space, extrusion_.axis, held.ends),
        planes_(space, extrusion_, held.columns, modes_.shifts, modes_.width),
        bytes_(planes_.bytes()),
        fixed_(space.device(), fixed) {
    for (const Chamber& chamber : sealed_chambers(space, is_fixed))
      anchors_.push_back(extrusion_.column_of_node[chamber.anchor.front()]);
  }

  void invert(Field& u, const Field& b) override {
    if (values_.size() == 0) prepare();
    const auto timed = space_.engine().timers.scope("direct solve");
    const auto rows = static_cast<int>(planes_.column_of_row().size());
    const Index tiles = (rows + kernel::rows_per_tile - 1) / kernel::rows_per_tile;
    kernel::LevelArguments arguments{.from = b.data(),
                                     .to = u.data(),
                                     .values = values_.data(),
                                     .pack_stride = planes_.pack_stride(),
                                     .nodes = nodes_.data(),
                                     .matrix = to_modes_.data(),
                                     .rows = rows,
                                     .levels = levels_,
                                     .packs = packs()};
    transform_.launch(tiles, arguments);
    planes_.solve(values_);
    arguments.matrix = to_levels_.data();
    transform_back_.launch(tiles, arguments);
  }

  [[nodiscard]] bool is_zero_where_held(const Field& u) const override {
    return fixed_.size() == 0 || largest_.reduce(fixed_.size(), {u.data(), fixed_.data()})[0] == 0;
  }
  [[nodiscard]] double bytes() const override { return bytes_; }
  [[nodiscard]] int levels() const override { return levels_; }

 private:
  [[nodiscard]] int packs() const { return static_cast<int>(modes_.shifts.size()) / modes_.width; }

  void prepare() {
    Device& device = space_.device();
    transform_ = {device, {extruded_file, fmt::format("TransformLevels<{}, true>", modes_.width)}};
    transform_back_ = {device,
                       {extruded_file, fmt::format("TransformLevels<{}, false>", modes_.width)}};
    if (fixed_.size() > 0) largest_ = {device, {extruded_file, "LargestAtNodes"}};
    planes_.factor(extrusion_, anchors_);
    std::vector<int> nodes;
    for (const Index column : planes_.column_of_row())
      std::copy_n(&extrusion_.nodes[column * levels_], levels_, std::back_inserter(nodes));
    extrusion_ = {};
    nodes_ = {device, nodes};
    to_modes_ = {device, modes_.to_modes};
    to_levels_ = {device, modes_.to_levels};
    values_ = {device, packs() * planes_.pack_stride()};
  }

  const Space& space_;
  Extrusion extrusion_;  // Until it is prepared.
  int levels_;
  PackedModes modes_;
  Planes planes_;
  double bytes_;
  std::vector<int> anchors_;
  Buffer<int> fixed_;
  Buffer<int> nodes_;
  Buffer<double> to_modes_;
  Buffer<double> to_levels_;
  Buffer<double> values_;
  Kernel<kernel::LevelArguments> transform_;
  Kernel<kernel::LevelArguments> transform_back_;
  Kernel<kernel::LargestAtNodes> largest_;
};

}  // namespace

std::unique_ptr<ExtrudedSolver> ExtrudedSolver::make(const Space& space,
                                                     const std::vector<bool>& is_fixed) {
  if (space.mesh().order < 2) return nullptr;
  std::optional<Extrusion> extrusion = find_extrusion(space, kernel::most_levels);
  if (!extrusion) return nullptr;
  const std::vector<int> fixed = fixed_nodes(space, is_fixed).fixed;
  const std::optional<HeldParts> held = held_parts(*extrusion, fixed);
  if (!held) return nullptr;
  if (space.device().features().is_gpu())
    return std::make_unique<ByModes<GpuPlanes>>(space, std::move(*extrusion), *held, is_fixed,
                                                fixed);
  return std::make_unique<ByModes<PlaneSolver>>(space, std::move(*extrusion), *held, is_fixed,
                                                fixed);
}

}  // namespace weft
