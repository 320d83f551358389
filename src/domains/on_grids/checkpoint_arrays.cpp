#include "domains/on_grids/checkpoint_arrays.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "domains/on_grids/transfer.hpp"
#include "formats/hdf5/grid_hdf5.hpp"
#include "input/paths.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

// For each axis: its first point, its spacing and its number of points.
constexpr const char* axes_name = "grid.axes";
constexpr const char* array_prefix = "field.";

std::vector<grids::Axis> axes_in(const CheckpointReader& checkpoint) {
  std::vector<grids::Axis> axes;
  if (!checkpoint.has(axes_name)) return axes;
  const std::vector<double> values = checkpoint.read_reals(axes_name);
  for (std::size_t i = 0; i + 2 < values.size(); i += 3) {
    axes.push_back({values[i], values[i + 1], static_cast<int>(values[i + 2])});
  }
  return axes;
}

std::string describe(std::span<const grids::Axis> axes) {
  std::string text;
  for (const grids::Axis& axis : axes) {
    text += fmt::format("{}{} points from {:g} to {:g}", text.empty() ? "" : " by ", axis.points,
                        axis.min, axis.position(axis.points - 1));
  }
  return text.empty() ? "no grid" : text;
}

grids::Box moved(grids::Box box, const grids::Triple& by, int sign) {
  for (int axis = 0; axis < 3; ++axis) {
    box.low[axis] += sign * by[axis];
    box.high[axis] += sign * by[axis];
  }
  return box;
}

BoxValues filling(const grids::Block& block, grids::Array& array) {
  return [&](const grids::Box& box, std::span<double> values) {
    block.upload(array, in_block(block, box), values);
  };
}

}  // namespace

std::string array_name(const expression::Scalar& field) {
  return fmt::format("{}{}.{}", array_prefix, field.field(), field.component());
}

void save_grid_identity(CheckpointWriter& checkpoint, const grids::Grid& grid) {
  std::vector<double> values;
  for (const grids::Axis& axis : std::span(grid.axes).first(grid.dimension)) {
    values.insert(values.end(), {axis.min, axis.spacing, static_cast<double>(axis.points)});
  }
  checkpoint.write_reals(axes_name, values);
}

void save_array(CheckpointWriter& checkpoint, const std::string& name, const grids::Block& block,
                const grids::Array& array) {
  checkpoint.write_array(name, block.grid(), slabs_in_grid(block),
                         [&](const grids::Box& box, std::span<double> values) {
                           block.download(array, in_block(block, box), values);
                         });
}

void check_grid_identity(const CheckpointReader& checkpoint, const grids::Grid& grid,
                         const Place& place) {
  const std::vector<grids::Axis> saved = axes_in(checkpoint);
  if (std::ranges::equal(saved, std::span(grid.axes).first(grid.dimension), same_points)) return;
  throw InputError(
      place,
      fmt::format("the checkpoint was written for another grid: {}, not {}", describe(saved),
                  describe(std::span(grid.axes).first(grid.dimension))),
      "use that grid, or start a new run with initial.from naming the checkpoint");
}

std::string field_besides(const CheckpointReader& checkpoint,
                          const std::vector<expression::Scalar>& components) {
  for (const std::string& name : checkpoint.names_after(array_prefix)) {
    if (std::ranges::count(components, array_prefix + name, array_name) == 0)
      return name.substr(0, name.rfind('.'));
  }
  return "";
}

void restore_array(const CheckpointReader& checkpoint, const std::string& name,
                   const grids::Block& block, grids::Array& array) {
  checkpoint.read_array(name, slabs_in_grid(block), filling(block, array));
}

void read_initial_array(const input::Value& from, const expression::Scalar& field,
                        const grids::Block& block, grids::Array& array, const Communicator& ranks) {
  const fs::path path = from.path();
  if (path.extension() != ".h5") {
    from.refuse("this is not a checkpoint or a snapshot",
                "name a .h5 file in an earlier run's folder `checkpoints` or `fields`");
  }
  ranks.together([&] { input::require_file(path, from.place()); });
  std::vector<grids::Axis> axes = read_snapshot_axes(path, ranks);
  std::optional<CheckpointReader> checkpoint;
  if (axes.empty()) axes = axes_in(checkpoint.emplace(path, ranks));
  if (!covers(axes, block.grid())) {
    from.refuse("the file does not cover this grid: it has " + describe(axes),
                "use the earlier run's grid.min and grid.max, or a part of that box");
  }

  GridTransfer transfer(axes, block.grid(), slabs_in_grid(block), filling(block, array));
  const BoxValues sink = [&](const grids::Box&, std::span<double> values) {
    transfer.take(values);
  };
  if (checkpoint && checkpoint->has(array_name(field))) {
    checkpoint->read_array(array_name(field), transfer.needs(), sink);
  } else if (checkpoint || !read_snapshot_field(path, field.field(), field.component(),
                                                transfer.needs(), sink, ranks)) {
    from.refuse(fmt::format("the file has no field '{}' of this shape", field.field()),
                fmt::format("give {} its own value under [initial]", field.field()));
  }
}

grids::Box in_block(const grids::Block& block, const grids::Box& box) {
  return moved(box, block.first(), -1);
}

std::vector<grids::Box> slabs_in_grid(const grids::Block& block) {
  std::vector<grids::Box> slabs = block.slabs();
  for (grids::Box& slab : slabs) slab = moved(slab, block.first(), 1);
  return slabs;
}

}  // namespace weft
