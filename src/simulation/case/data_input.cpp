#include "simulation/case/data_input.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/tables/csv.hpp"
#include "simulation/case/data_files.hpp"
#include "simulation/case/data_values.hpp"

namespace weft {
namespace {

using input::Type;
using input::Value;

// Of a table's span, since its times are often written with six digits.
constexpr double time_rounding = 1e-5;

// The keys `min` and `max` cannot declare their unit, which depends on the axis.
void add_units_of_ends(input::Case& input, const Value& data, const std::vector<int>& axes) {
  const input::Node& table = *input.resolved().find("data")->find(data.name());
  const auto require = [&](const input::Node& node, bool is_time) {
    if (node.string.empty()) return;
    input.scope().add_unit_rule(
        {{node.string, node.place}, "the key", "", is_time ? "s" : "m", true});
  };
  for (const input::Node* end : {table.find("min"), table.find("max")}) {
    if (end == nullptr) continue;
    require(*end, axes.front() == time_axis);
    for (std::size_t k = 0; k < axes.size(); ++k) require(end->children[k], axes[k] == time_axis);
  }
}

void check_without_time(const Value& data, const Log& log) {
  for (const char* key : {"period", "time_unit", "time_origin", "interpolation"}) {
    if (data[key])
      data[key].refuse("applies only to data in time", "remove it, or put \"t\" among `axes`");
  }
  if (data["axes"] || !names_time(coordinates_name(data, 0))) return;
  log(fmt::format(
      "warning: {}'{}' is taken for the position x; for data in time, put \"t\" among `axes`",
      prefix_for(data["coordinates"].place()), coordinates_name(data, 0)));
}

}  // namespace

input::Keys data_keys() {
  using input::any_unit;
  using input::no_default;
  using input::required;
  const input::Keys keys{
      {"data.*.file", Type::path,
       "A CSV, .npy or HDF5 file of values on a lattice, or an STL file of a body", required},
      {"data.*.min", Type::reals, "Position or time of the first value", no_default, {}, any_unit},
      {"data.*.max", Type::reals, "Position or time of the last value", no_default, {}, any_unit},
      {"data.*.axes", Type::strings, "The axis of each index; by default x, y, z", no_default,
       input::one_of({"x", "y", "z", "t"})},
      {"data.*.dataset", Type::string, "Which dataset of an HDF5 file, if it has several"},
      {"data.*.column", Type::string,
       "Heading or number of the one CSV column to read, or a quantity of probes.csv"},
      {"data.*.coordinates", Type::one_or_more,
       "For each axis, the column, dataset or .npy file of its positions; or \"none\""},
      {"data.*.header", Type::boolean, "Whether a first row of numbers labels the CSV columns"},
      {"data.*.index", Type::boolean, "Whether the first CSV column labels the rows"},
      {"data.*.points", Type::integers, "Shape to fold CSV values into, the last index fastest",
       no_default, input::at_least(1)},
      {"data.*.unit", Type::string, "Unit of the values, such as \"km/s\""},
      {"data.*.position_unit", Type::string, "Unit of the positions in the file, such as \"mm\""},
      {"data.*.time_unit", Type::string, "Unit of the times in the file, such as \"ms\""},
      {"data.*.time_origin",
       Type::real,
       "The table's time when the run's is 0",
       no_default,
       {},
       "s"},
      {"data.*.period", Type::real, "Time after which the table repeats", no_default,
       input::above(0), "s"},
      {"data.*.interpolation", Type::choice, "Between two times; cubic if left out", no_default,
       input::one_of({"cubic", "linear"})},
  };
  return keys + body_keys();
}

CaseData add_data(input::Case& input, const Communicator& ranks, const Log& log) {
  std::vector<DataSpan> spans;
  std::vector<DataBody> bodies;
  for (const Value& data : input["data"].entries()) {
    bool is_stl_file = false;
    ranks.together([&] { is_stl_file = is_body(data); });
    if (ranks.any(is_stl_file)) {
      bodies.push_back(add_body(data, input.scope(), ranks));
      continue;
    }
    DataLattice lattice;
    ranks.together([&] { lattice = open_data(data); });
    const auto [values, times] = read_data_values(data, lattice, ranks);
    if (!times) check_without_time(data, log);
    if (times && !times->repeats()) spans.push_back({data.place(), times->first(), times->last()});
    add_units_of_ends(input, data, read_data_axes(data));
    const Value unit = data["unit"];
    input.scope().add_data(data.name(), values,
                           unit ? expression::Formula{"1 " + unit.string(), unit.place()}
                                : expression::Formula{"1", data.place()});
  }
  return {std::move(spans), std::move(bodies)};
}

void check_data_axes(const input::Case& input, std::span<const DataBody> bodies) {
  const int dimension = input.scope().dimension();
  for (const Value& data : input["data"].entries()) {
    const auto body = std::ranges::find(bodies, data.name(),
                                        [](const DataBody& each) { return each.data.name(); });
    if (body != bodies.end()) {
      body->check_section(dimension);
      continue;
    }
    for (const int axis : read_data_axes(data)) {
      if (axis < dimension || axis == time_axis) continue;
      data[data["axes"] ? "axes" : "min"].refuse(
          fmt::format("the data runs along {}, but the case is {}D", data_axis_names[axis],
                      dimension),
          "give data along the case's own axes");
    }
  }
}

void check_data_time(std::span<const DataSpan> spans, std::string_view how, double time) {
  for (const auto& [place, first, last] : spans) {
    const double rounding = time_rounding * (last - first);
    if (time >= first - rounding && time <= last + rounding) continue;
    throw InputError(
        place,
        fmt::format("the table has values from t = {:.9g} to {:.9g}, but the run {} t = {:.9g}",
                    first, last, how, time),
        time < first
            ? "add earlier rows, or set `time_origin` to the table's time at which the run's is 0"
            : "end the run sooner, add later rows, or set `period` if the table repeats");
  }
}

}  // namespace weft
