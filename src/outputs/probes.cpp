// Records expressions at many points, as the columns of probes.csv.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "base/axes.hpp"
#include "domains/on_elements/wall_values.hpp"
#include "expression/tokens.hpp"
#include "formats/tables/csv.hpp"
#include "input/paths.hpp"
#include "outputs/fields.hpp"
#include "outputs/series_output.hpp"

namespace weft {
namespace {

using expression::Point;
using input::Type;
using input::Value;

constexpr int most_points_on_a_line = 1'000'000;

// In 1D, a number will do.
Point read_point(const Value& key, const expression::Scope& scope) {
  const int dimension = scope.dimension();
  auto coordinates = scope.compile(key.formula(), {}).components;
  // An axisymmetric case has given the list a swirl of zero.
  if (scope.extent() > dimension && std::ssize(coordinates) == scope.extent() &&
      coordinates.back().constant() == 0)
    coordinates.pop_back();
  if (std::ssize(coordinates) != dimension) {
    key.refuse(fmt::format("the point has {} coordinate{}, but the case is {}D", coordinates.size(),
                           coordinates.size() == 1 ? "" : "s", dimension),
               "give each point as a list, as in points = [[0, 1], [0.5, 1]] in 2D");
  }
  Point point{};
  for (int axis = 0; axis < dimension; ++axis) point[axis] = coordinates[axis].label().value;
  return point;
}

std::vector<Point> points_along(const Value& line, const expression::Scope& scope) {
  const Point from = read_point(line["from"], scope);
  const Point to = read_point(line["to"], scope);
  const int count = line["points"].integer();
  std::vector<Point> points(count);
  for (int axis = 0; axis < scope.dimension(); ++axis) {
    for (int i = 0; i < count; ++i) {
      const double coordinate = std::lerp(from[axis], to[axis], i / (count - 1.0));
      // Rounding must not name a column after 1e-17.
      const bool is_zero = std::abs(coordinate) < 1e-14 * std::abs(to[axis] - from[axis]);
      points[i][axis] = is_zero ? 0 : coordinate;
    }
  }
  return points;
}

// The columns headed x, y and z or, without those, all but the index in order.
std::vector<std::int64_t> coordinate_columns(const CsvTable& table, const Value& key,
                                             int dimension) {
  const std::string_view axes = axis_names.substr(0, dimension);
  std::vector<std::int64_t> columns;
  for (const char axis : axes) {
    if (const auto column = table.column_of_axis(axis)) columns.push_back(*column);
  }
  if (std::ssize(columns) == dimension) return columns;
  const std::string fix =
      fmt::format("give a row for each point, and head its coordinates {}", fmt::join(axes, ","));
  if (table.may_have_header && table.rows() > 1)
    key.refuse("the first row counts from 0, so it may be a header that pandas wrote", fix);
  const std::int64_t first = table.has_index() ? 1 : 0;
  if (const std::int64_t count = table.columns - first; count != dimension) {
    key.refuse(
        fmt::format("the file has {} column{}{}, but the case is {}D", count, count == 1 ? "" : "s",
                    first > 0              ? " beside its index"
                    : table.may_have_index ? ", of which the first may be an index"
                                           : "",
                    dimension),
        fix);
  }
  return {first, first + 1, first + 2};
}

std::vector<Point> points_in_file(const Value& key, int dimension) {
  input::require_file(key.path(), key.place());
  const CsvTable table = read_csv(key.path());
  const std::vector<std::int64_t> columns = coordinate_columns(table, key, dimension);
  std::vector<Point> points(table.rows());
  for (int axis = 0; axis < dimension; ++axis) {
    for (std::size_t i = 0; const double x : table.column(columns[axis], key.place())) {
      points[i++][axis] = x;
    }
  }
  return points;
}

std::vector<Point> read_points(const Value& probes, const expression::Scope& scope) {
  std::vector<Point> points;
  for (const Value& item : probes["points"].items()) points.push_back(read_point(item, scope));
  for (const Value& line : probes["lines"].entries()) {
    std::ranges::copy(points_along(line, scope), std::back_inserter(points));
  }
  if (const Value file = probes["file"]) {
    std::ranges::copy(points_in_file(file, scope.dimension()), std::back_inserter(points));
  }
  if (points.empty()) probes.refuse("has no points", "add `points`, `lines` or `file`");
  return points;
}

NamedFields read_quantities(const input::Case& input, const Discretisation& domain) {
  std::vector<NamedField> quantities;
  for (const Value& entry : input["probes.record"].entries()) {
    if (!expression::is_name(entry.name())) {
      entry.refuse("cannot head a column of probes.csv",
                   "start a name with a letter, and use only letters, digits and _");
    }
    quantities.push_back(
        {entry.name(), input.scope().compile(entry.formula(), allowed_in_outputs(domain))});
  }
  return quantities.empty() ? domain.fields : quantities;
}

input::Keys probe_keys() {
  using input::required;
  return {
      {"probes.points",
       Type::list,
       "Points at which to record series in probes.csv",
       input::no_default,
       {},
       "m"},
      {"probes.lines.*.from", Type::reals, "First of some evenly spaced points", required, {}, "m"},
      {"probes.lines.*.to", Type::reals, "Last of them", required, {}, "m"},
      {"probes.lines.*.points", Type::integer, "Their number", required,
       input::between(2, most_points_on_a_line)},
      {"probes.file", Type::path, "A CSV file of further points, one to a row"},
      {"probes.record.*", Type::expression, "An expression to record; by default, the fields"},
  };
}

Schedule probes_schedule(const input::Case& input) {
  const Value table = input["output.probes"];
  if (input["probes"].is_given())
    return read_schedule(table,
                         {Schedule::Kind::by_steps, 1, true, Schedule::Closing::before_checkpoint});
  if (!table.entries().empty()) table.refuse("the case has no probes", "add a table [probes]");
  return read_schedule(table, {Schedule::Kind::never});
}

// Columns such as "u.x(0.5 0.25)": every point for the first component, then for the second.
class ProbeOutput final : public SeriesOutput {
 public:
  explicit ProbeOutput(const Subject& subject)
      : SeriesOutput("probes.csv", probes_schedule(subject.input), subject.engine.ranks),
        timers_(subject.engine.timers) {
    const input::Case& input = subject.input;
    if (!input["probes"].is_given()) return;
    const int dimension = input.scope().dimension();
    std::vector<Point> points;
    subject.engine.ranks.together([&] { points = read_points(input["probes"], input.scope()); });

    const NamedFields quantities = read_quantities(input, subject.domain);
    for (const NamedField& quantity : quantities) {
      for (int c = 0; c < std::ssize(quantity.value.components); ++c) {
        for (const Point& point : points) {
          columns_.push_back(fmt::format("{}({:.12g})", component_name(quantity, c),
                                         fmt::join(std::span(point).first(dimension), " ")));
        }
      }
    }
    points_ = points.size();
    row_.resize(columns_.size());
    prepare_parts(quantities, points, subject);
  }

  void watch(const Moment& moment, bool is_due) override {
    if (!is_due) return;
    const auto timed = timers_.scope("probes");
    for (const auto& [components, probe] : parts_) {
      const std::size_t count = components.size();
      for (std::size_t i = 0; const double value : probe(moment.now.time, {})) {
        row_[components[i % count] * points_ + i / count] = value;
        ++i;
      }
    }
  }

 private:
  struct Part {
    std::vector<std::size_t> components;  // Among those of all quantities.
    expression::Probe probe;
  };

  // The quantities that use the normal are taken on the boundary, and the others in the elements.
  void prepare_parts(const NamedFields& quantities, std::span<const Point> points,
                     const Subject& subject) {
    for (const bool is_on_wall : {false, true}) {
      Part part;
      Discretisation::Scalars scalars;
      Place place = subject.input["probes"].place();
      for (std::size_t next = 0; const NamedField& quantity : quantities) {
        for (const expression::Scalar& scalar : quantity.value.components) {
          const std::size_t component = next++;
          if (quantity.value.depends_on().normal != is_on_wall) continue;
          if (is_on_wall && scalars.empty())
            place = subject.input["probes.record"].entry(quantity.name).place();
          part.components.push_back(component);
          scalars.push_back(scalar);
        }
      }
      if (scalars.empty()) continue;
      part.probe = is_on_wall ? prepare_wall_points(dynamic_cast<OnElements&>(subject.domain),
                                                    scalars, points, place)
                              : subject.domain.evaluator().prepare_points(scalars, points, place);
      parts_.push_back(std::move(part));
    }
  }

  Timers& timers_;
  std::vector<Part> parts_;
  std::size_t points_ = 0;
};

}  // namespace

OutputKind probes_output() {
  return {probe_keys() +
              schedule_keys("output.probes", "When to record probes; by default, at every step"),
          make_output<ProbeOutput>,
          {"probes"}};
}

}  // namespace weft
