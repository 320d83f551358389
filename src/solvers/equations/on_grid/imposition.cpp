#include "solvers/equations/on_grid/imposition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/axes.hpp"
#include "expression/chain_rule.hpp"
#include "expression/rewrite.hpp"
#include "solvers/equations/on_grid/carrying.hpp"
#include "solvers/equations/on_grid/grid.hpp"
#include "solvers/equations/on_grid/samples_on_faces.hpp"

namespace weft::equations {
namespace {

constexpr double largest_biot_number = 8;  // Of one cell.

class Face {
 public:
  Face(const grids::Grid& grid, int face, std::span<Component> components)
      : grid_(grid), face_(face), axis_(face / 2), components_(components) {}

  void choose_all() {
    for (Component& component : components_) {
      component.impositions[face_].is_singular =
          is_singular_on(face_, component.variable.formula, grid_);
      if (component.impositions[face_].is_singular) replace_equation(component);
    }
    for (Component& component : components_) {
      Imposition& imposition = component.impositions[face_];
      if (imposition.is_singular) continue;
      imposition.has_source = has_source(component);
      imposition.is_weak = is_value_weak(component);
      if (is_gradient_natural(component)) imposition.is_natural = unless_stiff(component);
    }
  }

 private:
  using Drivers = std::set<const Component*>;

  [[nodiscard]] const grids::Condition& condition_of(const Component& component) const {
    return component.variable.conditions[face_];
  }

  // Those whose first derivatives across the face stand in its equation there.
  const Drivers& drivers_of(const Component& component) {
    const auto [entry, is_new] = drivers_.try_emplace(&component);
    for (const Component& other : is_new ? components_ : std::span<Component>()) {
      const Scalar coefficient =
          slope_coefficient(component.variable.formula, axis_, other.variable.field);
      if (coefficient != 0 && !vanishes_on(face_, coefficient, grid_, components_))
        entry->second.insert(&other);
    }
    return entry->second;
  }

  [[nodiscard]] bool is_of_first_order(const Component& component) const {
    return component.owner->is_advanced && component.depths[face_] < 2 &&
           !is_of_second_order(component.variable.formula, axis_);
  }

  // On an axis of symmetry nothing flows, and a field's rate is as even or odd as the field.
  void replace_equation(Component& component) const {
    grids::Condition& condition = component.variable.conditions[face_];
    if (condition.is_flux == 1 && condition.amount == 0) condition = {.is_gradient = 1};
    for (const Component& other : components_) {
      if (!component.is_held(face_) && other.owner->is_advanced &&
          other.variable.formula == component.variable.field && condition_of(other).amount == 0) {
        condition = condition_of(other);
      }
    }
    if (condition.is_value != 0 || condition.is_gradient != 0) return;
    throw InputError(
        component.owner->right_side.place,
        fmt::format("the equation of '{}' is not finite on {}, at {} = {:g}", component.name,
                    face_names[face_], axis_names[axis_], place_of(face_, grid_)),
        fmt::format("on an axis of symmetry, give {} = {{ gradient = 0 }} if it is even there, "
                    "and {{ value = 0 }} if it is odd",
                    component.owner->name));
  }

  bool is_value_weak(const Component& component) {
    const grids::Condition& condition = condition_of(component);
    if (condition.is_value == 0 || !is_of_first_order(component) ||
        holds(condition.amount, component.variable.field)) {
      return false;
    }
    return std::ranges::any_of(components_, [&](const Component& other) {
      if (&other == &component || condition_of(other).is_value == 1 || !is_of_first_order(other))
        return false;
      return (holds(condition.amount, other.variable.field) &&
              drivers_of(component).contains(&other)) ||
             share_their_drivers(component, other) || make_drifting_waves(component, other);
    });
  }

  // As sound does in a given wind. Setting one of its fields alone may add energy.
  bool make_drifting_waves(const Component& held, const Component& free) {
    const Scalar& formula = held.variable.formula;
    const Scalar wind = with_given_values(
        face_, slope_coefficient(formula, axis_, held.variable.field), {&held, 1});
    return drivers_of(held).contains(&held) && drivers_of(held).contains(&free) &&
           drivers_of(free).contains(&held) && !is_upwinded(formula, axis_) &&
           !wind.depends_on().fields;
  }

  // As two stresses do at a free surface. Setting one would change their combination that no wave
  // carries.
  bool share_their_drivers(const Component& held, const Component& free) {
    Drivers of_held;
    for (const Component& other : components_) {
      if (condition_of(other).is_value == 0) continue;
      of_held.insert(drivers_of(other).begin(), drivers_of(other).end());
    }
    const auto is_free = [&](const Component* one) { return condition_of(*one).is_value != 1; };
    const auto drives_held = [&](const Component* one) { return drivers_of(held).contains(one); };
    return std::ranges::all_of(drivers_of(held), is_free) &&
           std::ranges::any_of(drivers_of(free), drives_held) &&
           std::ranges::includes(of_held, drivers_of(free));
  }

  // Gradients on fields that drive each other in first order mean that they are extrapolated.
  bool is_gradient_natural(const Component& component) {
    if (condition_of(component).is_gradient == 0) return false;
    if (component.depths[face_] >= 2) return true;
    const bool is_differentiated = any_node(component.variable.formula, [&](const Scalar& node) {
      return node.is_derivative_along(axis_);
    });
    if (component.depths[face_] == 0 && !(component.owner->is_advanced && is_differentiated))
      return false;
    return std::ranges::none_of(drivers_of(component), [&](const Component* other) {
      return other != &component && condition_of(*other).is_gradient != 0;
    });
  }

  [[nodiscard]] bool has_source(const Component& component) const {
    return any_node(component.variable.formula, [&](const Scalar& node) {
      if (node.operation() != expression::Operation::delta || node.axis() != axis_) return false;
      const auto distance = (node.argument() - place_of(face_, grid_)).constant();
      return !distance || std::abs(*distance) < grid_.accuracy * grid_.axes[axis_].spacing;
    });
  }

  // A wave's step falls only as the root of the stiffness, and setting its point could add energy.
  [[nodiscard]] Scalar unless_stiff(const Component& component) const {
    const grids::Condition& condition = condition_of(component);
    if (!is_of_second_order(component.variable.formula, axis_) ||
        component.impositions[face_].has_source)
      return condition.is_gradient;
    return choose(is_stiff(condition.amount, component.variable.field, grid_.axes[axis_].spacing),
                  0, condition.is_gradient);
  }

  const grids::Grid& grid_;
  int face_;
  int axis_;
  std::span<Component> components_;
  std::map<const Component*, Drivers> drivers_;
};

}  // namespace

void choose_impositions(const grids::Grid& grid, std::span<Component> components) {
  for (const Component& component : components) {
    for (int axis = 0; axis < grid.dimension; ++axis) {
      const auto index = singular_plane(axis, component.variable.formula, grid);
      if (!index) continue;
      const grids::Axis& line = grid.axes[axis];
      const double place = line.position(*index);
      throw InputError(
          component.owner->right_side.place,
          fmt::format("the equation of '{}' is not finite at {} = {:g}", component.name,
                      axis_names[axis], std::abs(place) < 1e-9 * line.spacing ? 0 : place),
          "end the grid there if it is an axis of symmetry; otherwise choose points "
          "that miss it, or give the limit with if(...)");
    }
  }
  for (const int face : faces_of(grid)) Face(grid, face, components).choose_all();
}

Scalar is_stiff(const Scalar& gradient, const Scalar& field, double spacing) {
  return is_less(spacing * dependence(gradient, field), -largest_biot_number);
}

}  // namespace weft::equations
