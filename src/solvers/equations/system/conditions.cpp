#include "solvers/equations/system/conditions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/axes.hpp"
#include "base/spelling.hpp"
#include "solvers/equations/system/grid.hpp"

namespace weft::equations {
namespace {

using expression::Expression;
using expression::Formula;
using expression::Shape;
using grids::Condition;
using input::Kind;
using input::Value;

// One for each component, or none where the user said nothing of it.
using Conditions = std::vector<std::optional<Condition>>;

bool is_free(const Value& value) { return value.is(Kind::string) && value.string() == "free"; }

// Or else it is an expression.
bool is_condition(const Value& value) {
  if (value.is(Kind::list)) return std::ranges::any_of(value.items(), is_condition);
  return value.is(Kind::table) || is_free(value);
}

std::string text_of(const Value& value) {
  std::vector<std::string> parts;
  if (value.is(Kind::table)) {
    for (const Value& entry : value.entries()) {
      parts.push_back(entry.name() + " = " + text_of(entry));
    }
    return fmt::format("{{ {} }}", fmt::join(parts, ", "));
  }
  if (value.is(Kind::boolean)) return fmt::to_string(value.boolean());
  if (!value.is(Kind::list)) return value.formula().text;
  for (const Value& item : value.items()) parts.push_back(text_of(item));
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

// Reads the condition of one field on one face. A shape is that of the part being read.
class ConditionReader {
 public:
  ConditionReader(expression::Scope& scope, const Field& field, int face)
      : scope_(scope),
        field_(field),
        dimension_(scope.dimension()),
        axis_(face / 2),
        outward_(grids::outward(face)) {}

  Conditions read(const Value& value, Shape shape) {
    if (!is_condition(value)) {
      value.refuse(fmt::format("{} is not a condition", text_of(value)),
                   R"(write { value = ... }, { gradient = ... }, { flux = ... } or "free")");
    }
    const std::vector<Value> choices = value.is(Kind::list) ? value.items() : std::vector{value};
    Conditions conditions(count(shape));
    for (auto choice = choices.rbegin(); choice != choices.rend(); ++choice) {
      if (choice != choices.rbegin() && !(*choice)["where"]) {
        choice->refuse(
            fmt::format("{} holds everywhere, so those after it never apply", text_of(*choice)),
            "give it a `where`, or put it last");
      }
      put_first(*choice, shape, conditions);
    }
    return conditions;
  }

 private:
  [[nodiscard]] int count(Shape shape) const {
    return shape == Shape::scalar ? 1 : dimension_ * (shape == Shape::tensor ? dimension_ : 1);
  }

  // Where the choice holds, it displaces the conditions that it speaks of.
  void put_first(const Value& choice, Shape shape, Conditions& conditions) {
    const Conditions own = read_choice(choice, shape);
    Scalar where = 1;
    if (const Value key = choice["where"]) {
      where = compile(key, Shape::scalar).components.front();
      scope_.add_unit_rule({.formula = key.formula()});
    }
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (!own[i]) continue;
      const Condition rest = conditions[i].value_or(Condition{});
      conditions[i] = {choose(where, own[i]->is_value, rest.is_value),
                       choose(where, own[i]->is_gradient, rest.is_gradient),
                       choose(where, own[i]->amount, rest.amount),
                       choose(where, own[i]->is_flux, rest.is_flux)};
    }
  }

  Conditions read_choice(const Value& choice, Shape shape) {
    if (is_free(choice)) return Conditions(count(shape), Condition{});
    if (!choice.is(Kind::table)) {
      choice.refuse(fmt::format("{} stands in a list of conditions", text_of(choice)),
                    "write { value = ... } or { gradient = ... }");
    }
    Conditions conditions(count(shape));
    std::vector<std::string> sources(conditions.size());
    bool is_empty = true;
    for (const Value& entry : choice.entries()) {
      if (entry.name() == "where") continue;
      is_empty = false;
      const Conditions part = read_entry(entry, shape);
      for (std::size_t i = 0; i < part.size(); ++i) {
        if (!part[i]) continue;
        if (conditions[i]) {
          entry.refuse(fmt::format("cannot go with `{}`", sources[i]),
                       "keep one of the two, or list them, each with a `where`");
        }
        conditions[i] = part[i];
        sources[i] = entry.name();
      }
    }
    if (is_empty) choice.refuse("the condition is empty", "add value = ... or gradient = ...");
    return conditions;
  }

  Conditions read_entry(const Value& entry, Shape shape) {
    const std::string& key = entry.name();
    const std::vector<std::string> known = keys_for(shape);
    if (std::ranges::find(known, key) == known.end()) {
      entry.refuse(fmt::format("the condition of a {} has no such key", name_of(shape)),
                   suggest_name(key, known));
    }
    if (key == "value" || key == "gradient" || key == "flux") return read_amount(entry, shape, key);
    if (key == "tangential") {
      Conditions conditions = read_part(entry, Shape::vector);
      conditions[axis_].reset();
      return conditions;
    }

    Conditions conditions(count(shape));
    if (key == "normal") {
      std::optional<Condition>& own = conditions[axis_] = read_part(entry, Shape::scalar).front();
      if (own) own->amount = outward_ * own->amount;
      return conditions;
    }
    int index = 0;
    for (const char letter : key) index = index * dimension_ + (letter - 'x');
    const auto part_shape = static_cast<Shape>(static_cast<int>(shape) - key.size());
    std::ranges::copy(read_part(entry, part_shape), conditions.begin() + index * count(part_shape));
    return conditions;
  }

  [[nodiscard]] std::vector<std::string> keys_for(Shape shape) const {
    std::vector<std::string> keys{"value", "gradient", "flux", "where"};
    if (shape == Shape::scalar) return keys;
    if (shape == Shape::vector) keys.insert(keys.end(), {"normal", "tangential"});
    for (const char row : axis_names.substr(0, dimension_)) {
      keys.emplace_back(1, row);
      if (shape != Shape::tensor) continue;
      for (const char column : axis_names.substr(0, dimension_)) keys.push_back({row, column});
    }
    return keys;
  }

  // A bare expression is a value.
  Conditions read_part(const Value& part, Shape shape) {
    return is_condition(part) ? read(part, shape) : read_amount(part, shape, "value");
  }

  Conditions read_amount(const Value& key, Shape shape, std::string_view kind) {
    if (is_free(key)) return Conditions(count(shape), Condition{});
    const auto is = [&](std::string_view other) { return kind == other ? 1.0 : 0.0; };
    Conditions conditions;
    for (const Scalar& amount : compile(key, shape).components) {
      conditions.emplace_back(Condition{is("value"), is("gradient"), amount, is("flux")});
    }
    if (kind == "flux") {
      scope_.add_unit_rule({.formula = key.formula()});
      return conditions;
    }
    const bool is_gradient = kind == "gradient";
    scope_.add_unit_rule({.formula = key.formula(),
                          .subject = (is_gradient ? "the gradient of " : "") + field_.name,
                          .field = field_.name,
                          .unit = is_gradient ? "1/m" : "1"});
    return conditions;
  }

  // A scalar stands for all components if it is zero, or if there is only one.
  [[nodiscard]] Expression compile(const Value& key, Shape shape) const {
    constexpr expression::Allowed allowed{
        .position = true, .time = true, .normal = true, .fields = true};
    const Formula formula = key.formula();
    Expression value = scope_.compile(formula, allowed);
    if (value.shape == Shape::scalar && (value.is_zero() || dimension_ == 1)) {
      value.components = std::vector(count(shape), value.components.front());
    } else {
      value = scope_.compile(formula, shape, allowed);
    }
    for (Scalar& component : value.components) {
      component = substitute(component, [&](const Scalar& node) -> std::optional<Scalar> {
        if (node.operation() != expression::Operation::normal) return std::nullopt;
        return node.axis() == axis_ ? outward_ : 0;
      });
    }
    return value;
  }

  expression::Scope& scope_;
  const Field& field_;
  int dimension_;
  int axis_;
  double outward_;
};

void check_boundary_name(const Value& table, const grids::Grid& grid) {
  if (table.name() == "default") return;
  const auto face = std::ranges::find(face_names, table.name()) - face_names.begin();
  if (face == grids::faces) {
    std::vector<std::string> known{"default"};
    for (const int other : faces_of(grid)) known.emplace_back(face_names[other]);
    table.refuse("the grid has no such boundary", suggest_name(table.name(), known));
  }
  const int axis = static_cast<int>(face / 2);
  if (axis >= grid.dimension) {
    table.refuse(fmt::format("a {}D grid has no such boundary", grid.dimension), "remove it");
  }
  if (grid.axes[axis].periodic) {
    table.refuse(fmt::format("{} is periodic, so this is not a boundary", axis_names[axis]),
                 fmt::format("remove it, or take \"{}\" out of grid.periodic", axis_names[axis]));
  }
}

// Gives a condition to the components that lack one, and returns whether there were any.
bool apply(const Value& entry, const Field& field, int face, expression::Scope& scope,
           std::span<Component> components) {
  const Conditions conditions = ConditionReader(scope, field, face).read(entry, field.value.shape);
  bool is_used = false;
  for (Component& component : components) {
    if (component.owner != &field || component.places[face]) continue;
    if (const auto& condition = conditions[component.variable.field.component()]) {
      component.variable.conditions[face] = *condition;
      component.places[face] = entry.place();
      is_used = true;
    }
  }
  return is_used;
}

}  // namespace

std::vector<std::string> read_conditions(input::Case& input, const grids::Grid& grid,
                                         std::span<const Field> fields,
                                         std::span<Component> components) {
  const Value boundaries = input["boundary"];
  for (const Value& table : boundaries.entries()) {
    check_boundary_name(table, grid);
    for (const Value& entry : table.entries()) {
      const Field& field = field_named_by(entry, fields);
      // A default is checked even if nothing is left for it.
      if (faces_of(grid).empty()) apply(entry, field, 0, input.scope(), {});
    }
  }

  std::vector<std::string> descriptions;
  for (const int face : faces_of(grid)) {
    std::vector<std::string> parts;
    for (const Field& field : fields) {
      for (const char* name : {face_names[face], "default"}) {
        const Value entry = boundaries.entry(name).entry(field.name);
        if (entry && apply(entry, field, face, input.scope(), components)) {
          parts.push_back(field.name + " = " + text_of(entry));
        }
      }
    }
    if (parts.empty()) parts.emplace_back("free");
    descriptions.push_back(
        fmt::format("boundary {}: {}", face_names[face], fmt::join(parts, "; ")));
  }
  return descriptions;
}

}  // namespace weft::equations
