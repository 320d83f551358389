#include "formats/hdf5/grid_hdf5.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/errors.hpp"
#include "formats/hdf5/hdf5_files.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using hdf5::checked;
using hdf5::Handle;
using hdf5::holds;
using hdf5::Lengths;

constexpr std::array axis_links{"x", "y", "z"};
constexpr hsize_t coordinates_at_once = 1 << 16;

std::int64_t bytes_of(const GridSnapshot& snapshot) {
  constexpr std::int64_t for_records = 1024;
  std::int64_t values = 4 * for_records;
  for (const grids::Axis& axis : snapshot.grid.axes) values += axis.points;
  for (const GridField& field : snapshot.fields) {
    values += snapshot.grid.points() * static_cast<int>(field.width()) + for_records;
  }
  return values * static_cast<int>(sizeof(double));
}

void write_axis(hid_t dataset, const grids::Axis& axis) {
  const hsize_t points = axis.points;
  for (hsize_t first = 0; first < points; first += coordinates_at_once) {
    std::vector<double> positions(std::min(coordinates_at_once, points - first));
    for (auto i = static_cast<int>(first); double& position : positions)
      position = axis.position(i++);
    hdf5::transfer_part(H5Dwrite, dataset, H5T_NATIVE_DOUBLE, {{first}, {positions.size()}},
                        positions.data());
  }
}

hdf5::Part with_components(hdf5::Part part, hsize_t first, hsize_t count) {
  part.start.push_back(first);
  part.lengths.push_back(count);
  return part;
}

hdf5::Part part_of(const GridField& field, const grids::Box& box, int dimension) {
  const hdf5::Part part = hdf5::part_of(box, dimension);
  return field.width() == 1 ? part : with_components(part, 0, field.width());
}

std::vector<grids::Axis> axes_in(hid_t file, const fs::path& path) {
  std::vector<grids::Axis> axes;
  for (const char* name : axis_links) {
    if (!holds(file, name)) break;
    const Handle dataset(H5Dopen2(file, name, H5P_DEFAULT));
    const Lengths lengths = hdf5::lengths_of(dataset);
    if (lengths.size() != 1 || lengths[0] == 0) return {};
    const auto at = [&](hsize_t index) {
      double position = 0;
      hdf5::transfer_part(H5Dread, dataset, H5T_NATIVE_DOUBLE, {{index}, {1}}, &position);
      return position;
    };
    const auto last = static_cast<int>(lengths[0] - 1);
    const grids::Axis axis{at(0), last > 0 ? (at(last) - at(0)) / last : 1, last + 1};
    for (const int index : {last / 4, last / 2, std::min(last, 1)}) {
      if (std::abs(at(index) - axis.position(index)) < 1e-3 * axis.spacing) continue;
      throw InputError({.file = path.string()}, fmt::format("'{}' does not rise evenly", name),
                       "put the fields on a uniform grid");
    }
    axes.push_back(axis);
  }
  return axes;
}

void reading(const fs::path& path, const Communicator& ranks,
             const std::function<void(hid_t)>& read) {
  hdf5::reading(path, ranks, "name another .h5 file in an earlier run's `fields` or `checkpoints`",
                read);
}

}  // namespace

void write_hdf5_snapshot(const fs::path& path, const GridSnapshot& snapshot,
                         const Communicator& ranks) {
  const grids::Grid& grid = snapshot.grid;
  hdf5::Draft draft(path, ranks);
  draft.reserve_more(bytes_of(snapshot));
  std::vector<hid_t> datasets;
  const auto add = [&](const std::string& name, const Lengths& lengths) {
    datasets.push_back(draft.add(hdf5_link(name), H5T_NATIVE_DOUBLE, lengths));
  };

  draft.attempt([&] {
    for (int axis = 0; axis < grid.dimension; ++axis) {
      add(axis_links[axis], {static_cast<hsize_t>(grid.axes[axis].points)});
    }
    for (const GridField& field : snapshot.fields) {
      add(field.name, part_of(field, hdf5::all_of(grid), grid.dimension).lengths);
    }
    add("t", {});
  });
  for (auto dataset = datasets.begin() + grid.dimension; const GridField& field : snapshot.fields) {
    draft.write_each(*dataset++, H5T_NATIVE_DOUBLE, snapshot.boxes.size(), [&](std::size_t i) {
      const grids::Box& box = snapshot.boxes[i];
      return std::pair(part_of(field, box, grid.dimension), field.interleaved(box));
    });
  }
  draft.attempt([&] {
    if (!ranks.is_root()) return;
    for (int axis = 0; axis < grid.dimension; ++axis) write_axis(datasets[axis], grid.axes[axis]);
    checked(H5Dwrite(datasets.back(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                     &snapshot.time));
  });
  draft.publish(Flush::now);
}

std::vector<grids::Axis> read_snapshot_axes(const fs::path& path, const Communicator& ranks) {
  std::vector<grids::Axis> axes;
  reading(path, ranks, [&](hid_t file) { axes = axes_in(file, path); });
  return axes;
}

bool read_snapshot_field(const fs::path& path, const std::string& name, int component,
                         std::span<const grids::Box> boxes, const BoxValues& sink,
                         const Communicator& ranks) {
  bool found = false;
  reading(path, ranks, [&](hid_t file) {
    if (!holds(file, hdf5_link(name))) return;
    const Handle dataset(H5Dopen2(file, hdf5_link(name).c_str(), H5P_DEFAULT));
    const std::vector<grids::Axis> axes = axes_in(file, path);
    Lengths lengths = hdf5::lengths_of(dataset);
    const bool has_components = lengths.size() == axes.size() + 1;
    const hsize_t width = has_components ? lengths.back() : 1;
    const hsize_t place = axes.size() == 2 && width == 9 ? place_in_3d(component) : component;
    if (place >= width) return;
    if (has_components) lengths.pop_back();
    if (!std::equal(
            lengths.rbegin(), lengths.rend(), axes.begin(), axes.end(),
            [](hsize_t length, auto& axis) { return std::cmp_equal(length, axis.points); })) {
      throw InputError({.file = path.string()}, fmt::format("'{}' does not fit the axes", name),
                       "index it by z, y and x, in that order");
    }
    found = true;
    for (const grids::Box& box : boxes) {
      const hdf5::Part part = hdf5::part_of(box, static_cast<int>(axes.size()));
      std::vector<double> values(box.count());
      hdf5::transfer_part(H5Dread, dataset, H5T_NATIVE_DOUBLE,
                          has_components ? with_components(part, place, 1) : part, values.data());
      sink(box, values);
    }
  });
  return found;
}

}  // namespace weft
