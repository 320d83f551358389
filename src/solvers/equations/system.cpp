#include "solvers/equations/system.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "solvers/equations/characteristics.hpp"
#include "solvers/equations/system/assemble.hpp"
#include "solvers/equations/system/boundaries.hpp"
#include "solvers/equations/system/conditions.hpp"
#include "solvers/equations/system/grid.hpp"

namespace weft::equations {
namespace {

using Components = std::span<const Component>;
using input::Value;

// In the order of Scheme.
std::vector<std::string> scheme_names() { return {"euler", "rk2", "ssprk3", "rk4"}; }

Scheme read_scheme(const Value& key) {
  const std::vector<std::string> names = scheme_names();
  return static_cast<Scheme>(std::ranges::find(names, key.string()) - names.begin());
}

void add_grid(expression::Scope& scope, const grids::Grid& grid) {
  std::vector<expression::GridAxis> axes;
  for (const grids::Axis& axis : std::span(grid.axes).first(grid.dimension)) {
    axes.push_back({axis.min, axis.spacing, axis.points, axis.periodic});
  }
  scope.set_grid(std::move(axes));

  std::vector<std::string> boundaries;
  for (const int face : faces_of(grid)) boundaries.emplace_back(face_names[face]);
  scope.set_boundaries(std::move(boundaries));
}

// Definitions first: a mistake in one then shows there, and not in the equations that use it.
void add_unit_rules(expression::Scope& scope, std::span<const Field> fields) {
  for (const bool is_advanced : {false, true}) {
    for (const Field& field : fields) {
      if (field.is_advanced != is_advanced) continue;
      scope.add_unit_rule(
          {field.right_side, field.left_side(), field.name, is_advanced ? "1/s" : "1"});
    }
  }
}

// The conditions of advanced fields are imposed before any defined field is computed.
void substitute_definitions(Component& subject, int face, Components components) {
  const Replacement definition = [&](const Scalar& node) -> std::optional<Scalar> {
    const Component* used = find_component(components, node);
    if (used == nullptr || used->owner->is_advanced) return std::nullopt;
    Scalar value = substitute(used->variable.formula, definition);
    if (value.depends_on().derivatives) {
      throw InputError(*subject.places[face],
                       fmt::format("the condition uses '{}', which holds derivatives", used->name),
                       "use only advanced fields, and those defined from them point by point");
    }
    return value;
  };
  subject.variable.conditions[face] = substitute(subject.variable.conditions[face], definition);
}

// The fields whose conditions change what those of this one use, directly or not.
void add_prerequisites(const Field* field, Components components, std::set<const Field*>& found) {
  for (const Component& component : components) {
    for (int face = 0; face < grids::faces && component.owner == field; ++face) {
      for (const Scalar& node : fields_in(component.variable.conditions[face])) {
        const Component* used = find_component(components, node);
        if (used->is_held(face) && found.insert(used->owner).second) {
          add_prerequisites(used->owner, components, found);
        }
      }
    }
  }
}

// Each comes after its prerequisites, but fields that use each other keep their order.
std::vector<const Field*> order_advanced(std::span<const Field> fields, Components components) {
  std::vector<const Field*> order;
  std::map<const Field*, std::set<const Field*>> prerequisites;
  for (const Field& field : fields) {
    if (!field.is_advanced) continue;
    order.push_back(&field);
    add_prerequisites(&field, components, prerequisites[&field] = {&field});
  }
  // A field counts itself, so it has more than any prerequisite that does not use it in turn.
  std::ranges::sort(
      order, {}, [&](const Field* field) { return std::pair(prerequisites[field].size(), field); });
  return order;
}

// Appends a defined component after those that its formula and its conditions use.
void add_defined(const Component& component, Components components,
                 std::vector<const Component*>& open, std::vector<Component>& ordered) {
  const grids::Variable& variable = component.variable;
  if (find_component(ordered, variable.field) != nullptr) return;
  if (auto first = std::ranges::find(open, &component); first != open.end()) {
    std::string cycle;
    for (; first != open.end(); ++first) cycle += (*first)->name + " -> ";
    throw InputError(component.owner->right_side.place,
                     fmt::format("through boundary conditions, '{0}' depends on itself: {1}{0}",
                                 component.name, cycle),
                     "write one of those conditions in terms of advanced fields");
  }
  std::vector<Scalar> formulas{variable.formula};
  for (const grids::Condition& condition : variable.conditions)
    std::ranges::copy(condition.parts(), std::back_inserter(formulas));
  open.push_back(&component);
  for (const Scalar& node : fields_in(formulas)) {
    const Component* used = find_component(components, node);
    if (used != nullptr && used != &component && !used->owner->is_advanced) {
      add_defined(*used, components, open, ordered);
    }
  }
  open.pop_back();
  ordered.push_back(component);
}

// With the initial values and the definitions of other fields put in.
Scalar initial_value(const Component& component, const Place& user, const input::Case& input,
                     Components components) {
  const Field& field = *component.owner;
  Scalar value = field.is_advanced ? 0 : component.variable.formula;
  if (field.initial) {
    constexpr expression::Allowed allowed{
        .position = true, .time = true, .fields = true, .derivatives = true};
    const int index = component.variable.field.component();
    value = input.scope().compile(*field.initial, allowed).components[index];
  } else if (field.is_advanced && input["initial.from"]) {
    throw InputError(user, fmt::format("it uses '{}', which comes from initial.from", field.name),
                     fmt::format("write it without {0}, or give {0} a value too", field.name));
  }
  return substitute(value, [&](const Scalar& node) -> std::optional<Scalar> {
    if (node.operation() == expression::Operation::time) return 0;
    const Component* used = find_component(components, node);
    if (used == nullptr) return std::nullopt;
    return initial_value(*used, user, input, components);
  });
}

void add_initial_value(System& system, const Component& component, const input::Case& input,
                       Components as_written) {
  const Value given = input["initial"].entry(component.owner->name);
  const Value from = input["initial.from"];
  system.initial_places.push_back(from && !given ? from.place() : given.place());
  system.initial.emplace_back();
  if (given || !from) {
    system.initial.back() = initial_value(component, given.place(), input, as_written);
  }
}

}  // namespace

input::Keys system_keys() {
  using namespace input;
  return Keys{{"equations", Type::equations,
               "Each is `dt(f) = e`, which advances a field, or `f = e`, which defines one",
               required}} +
         grid_keys() +
         Keys{{"initial.*", Type::expression, "An advanced field at time 0; zero if left out",
               no_default, Range{}, unit_of_field},
              {"initial.from", Type::path, "A checkpoint or field file, for the fields left out"},
              {"boundary.*.*", Type::condition,
               "A field's condition on a boundary, or with `default` on all the rest"},
              {"time.scheme", Type::choice, "The Runge-Kutta method", "rk4",
               one_of(scheme_names())}};
}

System read_system(input::Case& input, int ranks) {
  const grids::Grid grid = read_grid(input["grid"]);
  const Value per_message = input["grid.fields_per_message"];
  System system{.grid = grid,
                .ranks = read_ranks(input["grid.ranks"], grid, ranks),
                .fields_per_message = per_message ? per_message.integer() : 0,
                .scheme = read_scheme(input["time.scheme"])};
  add_grid(input.scope(), grid);

  const std::vector<Field> fields = read_fields(input);
  add_unit_rules(input.scope(), fields);
  for (const bool is_advanced : {true, false}) {
    for (const Field& field : fields) {
      if (field.is_advanced == is_advanced)
        system.fields.push_back({field.name, field.value, !is_advanced});
    }
  }

  const std::vector<Component> as_written = components_of(fields, grid.dimension);
  std::vector<Component> components = as_written;
  system.descriptions = read_conditions(input, grid, fields, components);
  require_conditions(input["boundary"], grid, components);
  for (Component& component : components) {
    if (!component.owner->is_advanced) continue;
    for (const int face : faces_of(grid)) substitute_definitions(component, face, components);
  }

  std::vector<Component> ordered;
  for (const Field* field : order_advanced(fields, components)) {
    for (const Component& component : components) {
      if (component.owner != field) continue;
      add_initial_value(system, ordered.emplace_back(component), input, as_written);
    }
  }
  std::vector<const Component*> open;
  for (const Component& component : components) {
    if (!component.owner->is_advanced) add_defined(component, components, open, ordered);
  }
  for (const Component& component : ordered) system.typed.push_back(component.variable);
  assemble(system, ordered);
  couple_conservation_laws(system);
  return system;
}

}  // namespace weft::equations
