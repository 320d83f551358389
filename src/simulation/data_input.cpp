#include "simulation/data_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/spelling.hpp"
#include "formats/array_file.hpp"
#include "formats/csv.hpp"

namespace weft {
namespace {

using input::Type;
using input::Value;

// In intervals. A position this near to a value's own takes that value, so data that was made for
// the case's own grid arrives unchanged.
constexpr double index_rounding = 1e-9;

// One index of the array, and the axis along which it runs.
struct DataAxis {
  std::size_t index = 0;
  int axis = 0;
  double min = 0;
  double intervals = 0;
  double density = 0;  // Intervals per length.
};

double interpolate(const ArrayFile& array, std::span<const DataAxis> directions,
                   const expression::Point& point, ArrayFile::Indices indices = {}) {
  if (directions.empty()) return array.at(indices);
  const auto& [index, axis, min, intervals, density] = directions.front();
  const double unbounded = (point[axis] - min) * density;
  const double place = unbounded > 0 ? std::min(unbounded, intervals) : 0;
  indices[index] = static_cast<std::int64_t>(place + index_rounding);
  const double share = place - static_cast<double>(indices[index]);

  const double below = interpolate(array, directions.subspan(1), point, indices);
  if (share <= index_rounding) return below;
  ++indices[index];
  return std::lerp(below, interpolate(array, directions.subspan(1), point, indices), share);
}

std::vector<int> read_axes(const Value& data) {
  const std::size_t count = data["min"].reals().size();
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

std::int64_t column_named(const CsvTable& table, const Value& key) {
  std::vector<std::string> names = table.header;
  for (std::int64_t number = 1; number <= table.columns; ++number) {
    names.push_back(std::to_string(number));
  }
  const auto found = std::ranges::find(names, key.string());
  if (found == names.end()) {
    key.refuse(fmt::format("the file has no column '{}'", key.string()),
               suggest_name(key.string(), table.header.empty() ? names : table.header));
  }
  return (found - names.begin()) % table.columns;
}

std::unique_ptr<ArrayFile> read_text(const Value& data) {
  CsvTable table = read_csv(data["file"].path());
  std::vector shape{table.rows(), table.columns};
  if (const Value column = data["column"]) {
    table.values = table.column(column_named(table, column), column.place());
    shape.pop_back();
  } else {
    for (std::int64_t k = 0; k < table.columns; ++k) table.require_numbers(k, data["file"].place());
  }
  if (const Value points = data["points"]) {
    const std::vector<int> lengths = points.integers();
    double count = 1;
    for (const int length : lengths) count *= length;
    if (lengths.empty() || lengths.size() > 3 ||
        count != static_cast<double>(table.values.size())) {
      points.refuse(fmt::format("does not fit the file's {} values", fmt::join(shape, " x ")),
                    "give one to three numbers whose product is the number of values");
    }
    shape.assign(lengths.begin(), lengths.end());
  }
  return array_of(std::move(table.values), shape);
}

std::unique_ptr<ArrayFile> open_array(const Value& data) {
  const std::filesystem::path path = data["file"].path();
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
    data["file"].refuse(fmt::format("there is no file {}", path.string()),
                        "give its path from the folder of the case file");
  }
  const ArrayFormat format = array_format_of(path);
  const Value dataset = data["dataset"];
  if (dataset && format != ArrayFormat::hdf5) {
    dataset.refuse("applies only to an HDF5 file", "remove it");
  }
  if (format == ArrayFormat::csv) return read_text(data);
  for (const Value& key : {data["column"], data["points"]}) {
    if (key) key.refuse("applies only to a CSV file", "remove it");
  }
  return format == ArrayFormat::npy ? open_npy(path)
                                    : open_hdf5(path, dataset ? dataset.string() : "");
}

// An index of length one is no direction: a single row is a list, as is a single column.
std::vector<DataAxis> read_directions(const Value& data, const std::vector<std::int64_t>& shape) {
  const std::vector<int> axes = read_axes(data);
  const std::vector<double> min = data["min"].reals();
  const std::vector<double> max = data["max"].reals();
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
    const auto intervals = static_cast<double>(shape[index] - 1);
    directions.push_back({index, axes[k], min[k], intervals, intervals / (max[k] - min[k])});
  }
  return directions;
}

expression::Scalar read_data(const Value& data, const Communicator& ranks) {
  const std::shared_ptr<const ArrayFile> array = open_array(data);
  const std::vector<DataAxis> directions = read_directions(data, array->shape());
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
      {"data.*.min", Type::reals, "Position of the first value", required, {}, "m"},
      {"data.*.max", Type::reals, "Position of the last value", required, {}, "m"},
      {"data.*.axes", Type::strings, "The axis of each index; by default x, y, z", no_default,
       input::one_of({"x", "y", "z"})},
      {"data.*.dataset", Type::string, "Which dataset of an HDF5 file, if it has several"},
      {"data.*.column", Type::string, "Heading or number of the one CSV column to read"},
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
