#include "simulation/case/data_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/tables/probe_file.hpp"
#include "input/paths.hpp"
#include "simulation/case/data_table.hpp"

namespace weft {
namespace {

using input::Value;

bool is_a_file(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::is_regular_file(path, error);
}

ArrayFormat read_format(const Value& data) {
  const std::filesystem::path path = data["file"].path();
  input::require_file(path, data["file"].place());
  const ArrayFormat format = array_format_of(path);
  if (data["dataset"] && format != ArrayFormat::hdf5) {
    data["dataset"].refuse("applies only to an HDF5 file", "remove it");
  }
  for (const char* key : {"column", "points", "header", "index"}) {
    if (data[key] && format != ArrayFormat::csv)
      data[key].refuse("applies only to a CSV file", "remove it");
  }
  return format;
}

// A dataset of the same HDF5 file, or another .npy file.
std::unique_ptr<ArrayFile> open_positions(const Value& data, ArrayFormat format,
                                          const std::string& name) {
  if (format == ArrayFormat::hdf5) return open_hdf5(data["file"].path(), name);
  const std::filesystem::path path = data["file"].path().parent_path() / name;
  if (!is_a_file(path) || array_format_of(path) != ArrayFormat::npy) {
    data["coordinates"].refuse(fmt::format("there is no .npy file {}", path.string()),
                               "save the positions with numpy.save, beside the file of values");
  }
  return open_npy(path);
}

DataLabels labels_from(const ArrayFile& array, const std::string& name, const DataAxis& direction,
                       const Value& key) {
  const std::vector<std::int64_t> shape = array.shape();
  const auto longest = std::ranges::max_element(shape);
  if (*longest != direction.points || std::ranges::count(shape, 1) + 1 != std::ssize(shape)) {
    key.refuse(
        fmt::format("'{}' holds {} numbers, but the data has {} along {}", name,
                    fmt::join(shape, " x "), direction.points, data_axis_names[direction.axis]),
        "name a plain list for each index of the values, in the order of `axes`");
  }
  DataLabels labels{fmt::format("'{}'", name)};
  ArrayFile::Indices indices{};
  for (std::int64_t& i = indices[longest - shape.begin()]; i < direction.points; ++i) {
    labels.positions.push_back(array.at(indices));
    if (!std::isfinite(labels.positions.back()))
      key.refuse(fmt::format("'{}' is not finite at [{}]", name, i), "give every value a position");
  }
  return labels;
}

DataLattice open_binary(const Value& data, ArrayFormat format) {
  const Value dataset = data["dataset"];
  DataLattice lattice{format == ArrayFormat::npy
                          ? open_npy(data["file"].path())
                          : open_hdf5(data["file"].path(), dataset ? dataset.string() : "")};
  lattice.directions = read_directions(data, lattice.values->shape());
  for (std::size_t k = 0; DataAxis & direction : lattice.directions) {
    const std::string name = coordinates_name(data, k++);
    if (name.empty()) continue;
    place_at(direction,
             labels_from(*open_positions(data, format, name), name, direction, data["coordinates"]),
             true, data);
  }
  return lattice;
}

// The headings give the positions, and the rows the times.
DataLattice arrange_probes(std::unique_ptr<ProbeFile> probes, const Value& data) {
  const auto dimension = std::ssize(probes->coordinates());
  for (const char* key : {"min", "max", "points", "coordinates", "header", "index"}) {
    if (data[key]) data[key].refuse("a file of probes tells this by itself", "remove it");
  }
  const std::vector<int> axes = data["axes"] ? read_data_axes(data) : std::vector<int>();
  if (axes.empty() || axes.front() != time_axis ||
      std::ranges::any_of(std::span(axes).subspan(1),
                          [&](int axis) { return axis >= dimension; })) {
    data["axes"].refuse(
        fmt::format("the file has the times and {}D points of probes", dimension),
        R"(give "t", and then the axes along which the points differ, as in ["t", "y"])");
  }
  if (axes.size() == 1 && probes->shape().back() > 1) {
    data["axes"].refuse(
        fmt::format("the file has {} points", probes->shape().back()),
        "add the axes along which they differ, or give `column` the whole heading of one");
  }
  std::vector<DataLabels> coordinates;
  for (const int axis : std::span(axes).subspan(1))
    coordinates.push_back(
        {fmt::format("the probes' {}", data_axis_names[axis]), probes->coordinates()[axis]});
  GatheredPoints gathered = gather_points(std::move(coordinates), data);
  probes->fold(gathered.points, gathered.shape);
  gathered.along.insert(gathered.along.begin(), {"the column 'time'", probes->times()});

  std::vector<DataAxis> directions = read_directions(data, probes->shape());
  for (DataAxis& direction : directions)
    place_at(direction, gathered.along[direction.index], true, data);
  return {std::move(probes), std::move(directions)};
}

DataLattice open_text(const Value& data) {
  const Value column = data["column"];
  auto probes = column ? ProbeFile::open(data["file"].path(), column.string()) : nullptr;
  return probes ? arrange_probes(std::move(probes), data) : DataTable(data).lattice();
}

}  // namespace

DataLattice open_data(const Value& data) {
  const ArrayFormat format = read_format(data);
  DataLattice lattice = format == ArrayFormat::csv ? open_text(data) : open_binary(data, format);
  for (const DataAxis& direction : lattice.directions) require_place(direction, data);
  return lattice;
}

}  // namespace weft
