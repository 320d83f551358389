// The points and fields of a component of type "probes".
#include <fmt/format.h>

#include <numbers>

#include "formats/tables/csv.hpp"
#include "mesh/geometry.hpp"
#include "solvers/incompressible/neko/draft.hpp"

namespace weft::incompressible::neko {
namespace {

using namespace geometry;
using input::Node;

// It starts towards the named axis, within its plane.
Point on_circle(const Entry& circle, double turns) {
  const Point normal = circle["normal"].triple();
  const std::string axis = circle["axis"].text();
  const Point across =
      cross(normal, {axis == "x" ? 1.0 : 0, axis == "y" ? 1.0 : 0, axis == "z" ? 1.0 : 0});
  if (length(across) == 0)
    circle["axis"].refuse("it must not lie along the normal", "give another of x, y and z");
  const Point second = (1 / length(across)) * across;
  const Point first = (1 / length(normal)) * cross(second, normal);
  const double angle = 2 * std::numbers::pi * turns;
  return circle["center"].triple() +
         circle["radius"].number() * (std::cos(angle) * first + std::sin(angle) * second);
}

std::vector<Point> points_of(const Entry& group) {
  const std::string type = group["type"].text();
  std::vector<Point> points;
  if (type == "points") {
    const std::vector<double> flat = group["coordinates"].numbers();
    if (flat.size() % 3 != 0)
      group["coordinates"].refuse("its length is no multiple of 3",
                                  "give x, y and z of each point");
    for (std::size_t i = 0; i < flat.size(); i += 3)
      points.push_back({flat[i], flat[i + 1], flat[i + 2]});
    return points;
  }
  if (type != "line" && type != "circle")
    group["type"].refuse_feature(fmt::format("probes of type '{}'", type),
                                 "use file, points, line or circle");
  const double count = group["amount"].number();
  if (count < 1 || count > 1e6)
    group["amount"].refuse("it is out of range", "give from 1 to a million");
  for (int i = 0; i < count; ++i) {
    const double share = i / std::max(count - 1, 1.0);
    points.push_back(type == "circle"
                         ? on_circle(group, i / count)
                         : (1 - share) * group["start"].triple() + share * group["end"].triple());
  }
  return points;
}

std::vector<Point> points_in(const Entry& file) {
  CsvTable table = read_csv(std::filesystem::path(file.place().file).parent_path() / file.text());
  if (table.has_index()) table.remove_first_column();
  if (table.columns != 3)
    file.refuse("its rows are not of three numbers", "give x, y and z in each");
  std::vector<Point> points(table.rows());
  for (int axis = 0; axis < 3; ++axis) {
    for (auto point = points.begin(); const double x : table.column(axis, file.place())) {
      (*point++)[axis] = x;
    }
  }
  return points;
}

}  // namespace

void add_probes(Draft& draft, const Entry& component) {
  component.pass_over({"output_file", "interpolation"});
  if (draft.tree.find("probes") != nullptr)
    component.refuse_feature("a second set of probes", "put all the points and fields into one");
  for (const Entry& field : component["fields"].items()) {
    draft.set("probes.record", value_of(draft.formula_of_field(field)), field, field.text());
  }
  std::vector<Entry> files;
  if (const Entry file = component["points_file"]) files.push_back(file);
  std::vector<Point> points;
  for (const Entry& group : component["points"].items()) {
    if (group["type"].text_or("file") == "file") {
      files.push_back(group["file_name"]);
    } else {
      std::ranges::copy(points_of(group), std::back_inserter(points));
    }
  }
  // A case of weft's names one file, with as many columns as it has axes.
  if (files.size() == 1 && draft.dimension == 3) {
    draft.set("probes.file", value_of(files[0].text()), files[0]);
    files.clear();
  }
  for (const Entry& file : files) std::ranges::copy(points_in(file), std::back_inserter(points));

  std::vector<Node> items;
  for (Point& point : points) {
    if (draft.dimension == 2) point[2] = 0;
    items.push_back(draft.vector_of(point, component));
  }
  if (!items.empty()) draft.set("probes.points", list_of(std::move(items)), component);
}

}  // namespace weft::incompressible::neko
