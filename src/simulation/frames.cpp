#include "simulation/frames.hpp"

#include <cmath>

namespace weft {
namespace {

NamedField as_scalar(NamedField field) {
  if (field.value.shape == expression::Shape::scalar) return field;
  expression::Scalar square = 0;
  for (const expression::Scalar& part : field.value.components) square = square + part * part;
  return {"|" + field.name + "|", {.components = {combine(expression::Operation::sqrt, {square})}}};
}

ValueRange read_range(const input::Value& key) {
  if (!key) return {};
  const std::vector<double> ends = key.reals();
  const bool is_usable = ends.size() == 2 &&
                         ends[1] - ends[0] > 1e-9 * std::abs(ends[1]) + 1e-280 &&
                         ends[1] - ends[0] < 1e300;
  if (!is_usable)
    key.refuse("is not a low value and then a high one", "write, for example, [-5, 5]");
  return {ends[0], ends[1], true};
}

}  // namespace

input::Keys frame_keys() {
  using namespace input;
  return {{"output.frames.show", Type::expression,
           "What they show; by default, the same as fields.png"},
          {"output.frames.range",
           Type::reals,
           "The ends of their scale; by default, it widens to hold what comes",
           no_default,
           {},
           any_unit}};
}

Frames prepare_frames(const input::Case& input, Solver& solver) {
  const input::Value table = input["output.frames"];
  if (!table.is_given() || table.is_false()) return {};
  NamedField shown = solver.pictured();
  if (const input::Value show = table["show"]) {
    constexpr expression::Allowed allowed{
        .position = true, .time = true, .fields = true, .derivatives = true};
    shown = {show.formula().text, input.scope().compile(show.formula(), allowed)};
  }
  return {solver.sampling().prepare_picture(as_scalar(shown)), read_range(table["range"])};
}

}  // namespace weft
