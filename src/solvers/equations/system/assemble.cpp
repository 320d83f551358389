#include "solvers/equations/system/assemble.hpp"

#include <algorithm>
#include <cmath>

#include "expression/chain_rule.hpp"
#include "expression/rewrite.hpp"
#include "grids/differences.hpp"
#include "grids/point_weights.hpp"
#include "solvers/equations/system/definitions.hpp"
#include "solvers/equations/system/discretise.hpp"
#include "solvers/equations/system/grid.hpp"
#include "solvers/equations/system/imposition.hpp"
#include "solvers/equations/system/transport.hpp"

namespace weft::equations {
namespace {

using expression::Operation;
using grids::Variable;

bool is_pinned(const Component& own, int face, std::span<const Component> components) {
  const Scalar& formula = own.variable.formula;
  if (is_of_second_order(formula, face / 2)) return false;
  return std::ranges::any_of(components, [&](const Component& other) {
    if (other.variable.conditions[face].is_value == 0) return false;
    return &other == &own || (!other.impositions[face].is_weak &&
                              slope_coefficient(formula, face / 2, other.variable.field) != 0);
  });
}

std::vector<Component> with_spread_sources(std::span<const Component> components,
                                           const grids::Grid& grid) {
  std::vector<Component> spread;
  for (const Component& component : components) {
    std::array<bool, grids::faces> pinned{};
    for (const int face : faces_of(grid))
      pinned[face] = grid.has_point_sources && is_pinned(component, face, components);
    transform(spread.emplace_back(component).variable, [&](const Scalar& formula) {
      return grids::with_spread_sources(formula, grid, pinned);
    });
  }
  return spread;
}

// Both the stencils and the sources depend on which differences there will be.
void tell_of_differences(grids::Grid& grid, std::span<const Component> components) {
  const grids::Grid plain = grid;
  for (const Component& component : components) {
    for (const Scalar& node : nodes_of(component.variable.formula))
      grid.has_point_sources |= node.operation() == Operation::delta;
  }
  for (const Variable& variable : discretise(plain, with_spread_sources(components, plain))) {
    std::vector<Scalar> open{variable.formula};
    for (std::size_t i = 0; i < open.size(); ++i) {
      for (const Scalar& node : outer_inputs(open[i])) {
        if (!node.is_derivative()) continue;
        grid.axes[node.axis()].has_first_differences |= grids::is_central(node);
        const bool is_second = grids::has_stencil(node, expression::Stencil::second);
        for (const Scalar& argument : (is_second ? node.argument() : node).arguments())
          open.push_back(argument);
      }
    }
  }
}

// How much more a formula changes with a field on a face than it does inside.
Scalar response_on(int face, const Scalar& formula, const Scalar& field) {
  const auto response = [&](int marked) {
    const Scalar there = with_outer_inputs(formula, [&](const Scalar& input) -> Scalar {
      return is_marker(input) ? input.component() == marked : input;
    });
    return without_zeros(with_outer_inputs(sensitivity(there, field), [](const Scalar& input) {
      return input.is_derivative() ? 0 : input;
    }));
  };
  const Scalar on_face = response(face);
  const Scalar inside = response(-1);
  return on_face == inside ? 0 : on_face - inside;
}

class TypedRates {
 public:
  // With the components as they were typed, and as they are stepped.
  TypedRates(const grids::Grid& grid, std::span<const Component> typed,
             std::span<const Component> kept)
      : grid_(grid), kept_(kept) {
    for (const Component& component : typed) {
      for (const int face : faces_of(grid))
        add_used(typed, component.variable.conditions[face].amount, face);
    }
  }

  [[nodiscard]] Scalar of(const Component& component, const Scalar& stepped) const {
    Scalar rate = in_advanced_fields(component.variable.formula, kept_);
    for (const int face : faces_of(grid_)) {
      if (component.impositions[face].is_singular)
        rate = choose(lies_near(face, 1, grid_), 0, rate);
    }
    for (const int face : faces_of(grid_)) {
      for (const Scalar& field : used_[face]) {
        const Scalar response = in_advanced_fields(response_on(face, stepped, field), kept_);
        if (response == 0) continue;
        rate = rate + grids::difference(face / 2, expression::Stencil::at_face,
                                        {field, choose(lies_near(face, 1, grid_), response, 0)});
      }
    }
    return rate;
  }

 private:
  void add_used(std::span<const Component> typed, const Scalar& amount, int face) {
    for (const Scalar& field : fields_in({&amount, 1})) {
      const Component& component = *find_component(typed, field);
      if (!component.owner->is_advanced) {
        add_used(typed, component.variable.formula, face);
      } else if (std::ranges::count(used_[face], field) == 0) {
        used_[face].push_back(field);
      }
    }
  }

  const grids::Grid& grid_;
  std::span<const Component> kept_;
  std::array<std::vector<Scalar>, grids::faces> used_;  // The advanced fields in conditions.
};

// A value that acts through the fluxes is the one that the boundary has.
std::optional<Variable> as_shown(const Component& component, const grids::Grid& grid) {
  Scalar shown = component.variable.field;
  for (const int face : faces_of(grid)) {
    const grids::Condition& condition = component.variable.conditions[face];
    if (component.impositions[face].is_weak)
      shown =
          choose(grids::on_face(face), choose(condition.is_value, condition.amount, shown), shown);
  }
  if (shown == component.variable.field) return std::nullopt;
  return Variable{component.variable.field, shown};
}

// Of dt(h) = v, the flux is that in the equation of v.
void pass_on_fluxes(const grids::Grid& grid, std::span<Component> components) {
  for (Component& component : components) {
    const Component* rate = find_component(components, component.variable.formula);
    if (rate == nullptr || !component.owner->is_advanced) continue;
    Component& heir = components[rate - components.data()];
    for (const int face : faces_of(grid)) {
      grids::Condition& condition = component.variable.conditions[face];
      grids::Condition& inherited = heir.variable.conditions[face];
      if (condition.is_flux == 0 || !heir.owner->is_advanced) continue;
      const Scalar is_flux = std::exchange(condition.is_flux, 0);
      if (inherited.is_flux != 0) continue;
      inherited = {choose(is_flux, 0, inherited.is_value),
                   choose(is_flux, 0, inherited.is_gradient),
                   choose(is_flux, condition.amount, inherited.amount), is_flux};
      heir.places[face] = component.places[face];
    }
  }
}

}  // namespace

void assemble(System& system, std::span<const Component> components) {
  std::vector<Component> kept = with_definitions(system.grid, components);
  pass_on_fluxes(system.grid, kept);
  follow_the_winds(kept);
  choose_impositions(system.grid, kept);
  tell_of_differences(system.grid, kept);
  kept = with_spread_sources(kept, system.grid);

  const std::vector<Variable> stepped = discretise(system.grid, kept);
  const TypedRates rates(system.grid, components, kept);
  for (std::size_t i = 0; i < kept.size(); ++i) {
    (kept[i].owner->is_advanced ? system.advanced : system.defined).push_back(stepped[i]);
    if (kept[i].owner->is_advanced) system.rates.push_back(rates.of(kept[i], stepped[i].formula));
    if (const auto shown = as_shown(kept[i], system.grid)) system.shown.push_back(*shown);
  }
  for (const Component& component : components) {
    if (!component.owner->is_advanced) system.shown.push_back(component.variable);
  }
  for (std::optional<Scalar>& initial : system.initial) {
    if (initial) initial = grids::with_spread_sources(*initial, system.grid);
  }
}

}  // namespace weft::equations
