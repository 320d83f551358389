#include "outputs/picture_keys.hpp"

#include <fmt/core.h>

#include <cmath>

namespace weft {
namespace {

int axis_named(const input::Value& key) { return key.name().front() - 'x'; }

// Its ends differ by more than rounding.
bool is_wide(const Interval& ends) {
  return ends[1] - ends[0] > 1e-9 * std::abs(ends[1]) + 1e-280 && ends[1] - ends[0] < 1e300;
}

Interval read_interval(const input::Value& key) {
  const std::vector<double> ends = key.reals();
  if (ends.size() != 2 || !is_wide({ends[0], ends[1]}))
    key.refuse("is not a low value and then a high one", "write, for example, [-5, 5]");
  return {ends[0], ends[1]};
}

[[noreturn]] void refuse_outside(const input::Value& key, const geometry::Bounds& domain) {
  key.refuse("lies outside the domain",
             fmt::format("choose {} from {:g} to {:g}", key.name(), domain.min[axis_named(key)],
                         domain.max[axis_named(key)]));
}

View read_view(const input::Value& window, const input::Value& slice,
               const geometry::Bounds& domain) {
  const auto dimension = 3 - std::ranges::count(domain.extent(), 0.0);
  View view;
  for (const input::Value& key : window.entries()) {
    const int axis = axis_named(key);
    if (axis >= dimension)
      key.refuse(fmt::format("a domain in {}D has no such axis", dimension), "remove it");
    view.window[axis] = read_interval(key);
    if (!is_wide(view.part_of(domain, axis))) refuse_outside(key, domain);
  }
  for (const input::Value& key : slice.entries()) {
    if (dimension < 3)
      slice.refuse(fmt::format("a domain in {}D has no slices", dimension),
                   "remove it; `window` chooses a part of the domain");
    if (view.plane) slice.refuse("names more than one plane", "keep one of x, y and z");
    const int axis = axis_named(key);
    const double level = key.real();
    const double rounding = 1e-9 * domain.extent()[axis];
    if (level < domain.min[axis] - rounding || level > domain.max[axis] + rounding)
      refuse_outside(key, domain);
    view.plane = {axis, level};
  }
  return view;
}

}  // namespace

input::Keys picture_keys(const std::string& table) {
  using namespace input;
  Keys keys{
      {table + ".show", Type::expression, "What is drawn; of a vector, its magnitude"},
      {table + ".range", Type::reals, "The ends of the colour scale", no_default, {}, any_unit},
      {table + ".mesh", Type::boolean,
       "Whether the elements' edges or the grid's lines are drawn"}};
  for (const char axis : {'x', 'y', 'z'}) {
    keys.push_back({fmt::format("{}.window.{}", table, axis),
                    Type::reals,
                    fmt::format("The lowest and highest {} that is drawn", axis),
                    no_default,
                    {},
                    "m"});
  }
  for (const char axis : {'x', 'y', 'z'}) {
    keys.push_back({fmt::format("{}.slice.{}", table, axis),
                    Type::real,
                    fmt::format("In 3D, draws the plane at this {}", axis),
                    no_default,
                    {},
                    "m"});
  }
  return keys;
}

PictureChoices read_picture(const Subject& subject, const input::Value& table) {
  const auto key = [&](std::string_view name) {
    return table[name].is_given() ? table[name] : subject.input["output.picture"][name];
  };
  PictureChoices choices;
  if (const input::Value show = key("show")) {
    choices.shown = {show.formula().text,
                     subject.input.scope().compile(show.formula(), at_the_points)};
  }
  // The picture's range would not suit another quantity.
  if (const input::Value range = table["show"] ? table["range"] : key("range")) {
    const auto [low, high] = read_interval(range);
    choices.range = {low, high, true};
  }
  if (key("window").is_given() || key("slice").is_given())
    choices.view = read_view(key("window"), key("slice"), subject.domain.bounds());
  choices.view.has_mesh = key("mesh") && key("mesh").boolean();
  return choices;
}

}  // namespace weft
