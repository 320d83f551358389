#include "simulation/case/data_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "simulation/case/data_table.hpp"

namespace weft {
namespace {

using input::Type;
using input::Value;

// In intervals. A position this near to a value's own takes that value, so data that was made for
// the case's own grid arrives unchanged.
constexpr double index_rounding = 1e-9;

// In intervals from the first value.
double place_along(const DataAxis& direction, double position) {
  const double unbounded = (position - direction.min) / (direction.max - direction.min);
  const double share = unbounded > 0 ? std::min(unbounded, 1.0) : 0;
  const std::vector<double>& shares = direction.shares;
  if (shares.empty() || share == 1) return share * static_cast<double>(direction.points - 1);
  const auto below = std::ranges::upper_bound(shares, share) - 1;
  return static_cast<double>(below - shares.begin()) + (share - below[0]) / (below[1] - below[0]);
}

double interpolate(const ArrayFile& array, std::span<const DataAxis> directions,
                   const expression::Point& point, ArrayFile::Indices indices = {}) {
  if (directions.empty()) return array.at(indices);
  const std::size_t index = directions.front().index;
  const double place = place_along(directions.front(), point[directions.front().axis]);
  indices[index] = static_cast<std::int64_t>(place + index_rounding);
  const double share = place - static_cast<double>(indices[index]);

  const double below = interpolate(array, directions.subspan(1), point, indices);
  if (share <= index_rounding) return below;
  ++indices[index];
  return std::lerp(below, interpolate(array, directions.subspan(1), point, indices), share);
}

// Of `min` or `max`. A column of positions needs neither, and replaces these stand-ins.
std::vector<double> read_end(const Value& data, const std::string& name) {
  const bool has_positions = data["coordinates"] && data["coordinates"].string() != "none";
  if (has_positions && !data["min"] && !data["max"]) return {name == "min" ? 0.0 : 1.0};
  if (!data[name]) {
    data[name].refuse("missing key",
                      "give the positions of the first and the last value as `min` and `max`");
  }
  return data[name].reals();
}

std::vector<int> read_axes(const Value& data) {
  const std::size_t count = read_end(data, "min").size();
  if (count < 1 || count > 3) {
    data["min"].refuse(fmt::format("has {} coordinates", count),
                       "give one for each of the data's one to three dimensions");
  }
  const Value key = data["axes"];
  std::vector<int> axes{0, 1, 2};
  axes.resize(count);
  if (!key) return axes;

  axes.clear();
  for (const std::string& name : key.strings()) {
    const int axis = name.front() - 'x';
    if (std::ranges::count(axes, axis) > 0) {
      key.refuse(fmt::format("names {} twice", name), "give each index its own axis");
    }
    axes.push_back(axis);
  }
  if (axes.size() != count) {
    key.refuse(fmt::format("names {} axes, but `min` has {} coordinates", axes.size(), count),
               "give both one item for each of the data's dimensions");
  }
  return axes;
}

ArrayFormat read_format(const Value& data) {
  const std::filesystem::path path = data["file"].path();
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
    data["file"].refuse(fmt::format("there is no file {}", path.string()),
                        "give its path from the folder of the case file");
  }
  const ArrayFormat format = array_format_of(path);
  if (data["dataset"] && format != ArrayFormat::hdf5) {
    data["dataset"].refuse("applies only to an HDF5 file", "remove it");
  }
  for (const char* key : {"column", "points", "coordinates", "header", "index"}) {
    if (data[key] && format != ArrayFormat::csv)
      data[key].refuse("applies only to a CSV file", "remove it");
  }
  return format;
}

std::unique_ptr<ArrayFile> open_binary(const Value& data, ArrayFormat format) {
  const Value dataset = data["dataset"];
  return format == ArrayFormat::npy
             ? open_npy(data["file"].path())
             : open_hdf5(data["file"].path(), dataset ? dataset.string() : "");
}

// An index of length one is no direction: a single row is a list, as is a single column.
std::vector<DataAxis> read_directions(const Value& data, const std::vector<std::int64_t>& shape) {
  const std::vector<int> axes = read_axes(data);
  const std::vector<double> min = read_end(data, "min");
  const std::vector<double> max = read_end(data, "max");
  if (max.size() != min.size() || !std::ranges::equal(min, max, std::not_equal_to())) {
    data["max"].refuse("does not span a line, a rectangle or a box with `min`",
                       "give as many coordinates as `min` has, each different from its own there");
  }
  if (std::ssize(shape) - std::ranges::count(shape, 1) != std::ssize(axes)) {
    data["min"].refuse(fmt::format("has {} coordinate{}, but the file holds {} values", min.size(),
                                   min.size() == 1 ? "" : "s", fmt::join(shape, " x ")),
                       "give one for each dimension of the values; in a CSV file, `column` picks "
                       "one column, and `points` folds a list into a rectangle or a box");
  }
  std::vector<DataAxis> directions;
  for (std::size_t index = 0; index < shape.size(); ++index) {
    if (shape[index] == 1) continue;
    const std::size_t k = directions.size();
    directions.push_back({index, axes[k], shape[index], min[k], max[k]});
  }
  return directions;
}

expression::Scalar read_data(const Value& data, const Communicator& ranks) {
  const ArrayFormat format = read_format(data);
  std::optional<DataTable> table;
  if (format == ArrayFormat::csv) table.emplace(data, read_axes(data).size());
  const std::shared_ptr<const ArrayFile> array =
      table ? table->values() : open_binary(data, format);
  std::vector<DataAxis> directions = read_directions(data, array->shape());
  for (DataAxis& direction : directions) {
    if (table) table->place(direction);
  }
  if (const auto bad = array->find_not_finite(ranks.rank(), ranks.size())) {
    data["file"].refuse(fmt::format("the value at [{}] is not finite",
                                    fmt::join(std::span(*bad).first(array->shape().size()), ", ")),
                        "fill the gaps in the data, as numpy.nan_to_num does");
  }
  return expression::tabulated(data.name(), std::ranges::max(read_axes(data)) + 1,
                               [array, directions](const expression::Point& point) {
                                 return interpolate(*array, directions, point);
                               });
}

}  // namespace

input::Keys data_keys() {
  using input::no_default;
  using input::required;
  return {
      {"data.*.file", Type::path, "A CSV, .npy or HDF5 file of values on a lattice", required},
      {"data.*.min", Type::reals, "Position of the first value", no_default, {}, "m"},
      {"data.*.max", Type::reals, "Position of the last value", no_default, {}, "m"},
      {"data.*.axes", Type::strings, "The axis of each index; by default x, y, z", no_default,
       input::one_of({"x", "y", "z"})},
      {"data.*.dataset", Type::string, "Which dataset of an HDF5 file, if it has several"},
      {"data.*.column", Type::string, "Heading or number of the one CSV column to read"},
      {"data.*.coordinates", Type::string,
       "The CSV column of its positions, in place of `min` and `max`; or \"none\""},
      {"data.*.header", Type::boolean, "Whether a first row of numbers labels the CSV columns"},
      {"data.*.index", Type::boolean, "Whether the first CSV column labels the rows"},
      {"data.*.points", Type::integers, "Shape to fold CSV values into, the last index fastest",
       no_default, input::at_least(1)},
      {"data.*.unit", Type::string, "Unit of the values, such as \"km/s\""},
  };
}

void add_data(input::Case& input, const Communicator& ranks) {
  for (const Value& data : input["data"].entries()) {
    expression::Scalar values;
    ranks.together([&] { values = read_data(data, ranks); });
    const Value unit = data["unit"];
    input.scope().add_data(data.name(), values,
                           unit ? expression::Formula{"1 " + unit.string(), unit.place()}
                                : expression::Formula{"1", data.place()});
  }
}

void check_data_axes(const input::Case& input) {
  const int dimension = input.scope().dimension();
  for (const Value& data : input["data"].entries()) {
    const int axis = std::ranges::max(read_axes(data));
    if (axis < dimension) continue;
    data[data["axes"] ? "axes" : "min"].refuse(
        fmt::format("the data runs along {}, but the case is {}D", "xyz"[axis], dimension),
        "give data along the case's own axes");
  }
}

}  // namespace weft
