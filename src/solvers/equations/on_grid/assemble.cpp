#include "solvers/equations/on_grid/assemble.hpp"

#include <algorithm>
#include <utility>

#include "expression/rewrite.hpp"
#include "grids/stencils/differences.hpp"
#include "grids/stencils/point_weights.hpp"
#include "grids/stencils/tilts.hpp"
#include "solvers/equations/on_grid/axis.hpp"
#include "solvers/equations/on_grid/carrying.hpp"
#include "solvers/equations/on_grid/definitions.hpp"
#include "solvers/equations/on_grid/discretise.hpp"
#include "solvers/equations/on_grid/grid.hpp"
#include "solvers/equations/on_grid/imposition.hpp"
#include "solvers/equations/on_grid/potentials.hpp"
#include "solvers/equations/on_grid/typed_rates.hpp"

namespace weft::equations {
namespace {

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
    spread.emplace_back(component).variable.formula = sources_at_axes(component, components, grid);
    transform(spread.back().variable, [&](const Scalar& formula) {
      return grids::with_spread_sources(formula, grid, pinned);
    });
  }
  return spread;
}

// Both the stencils and the sources depend on which differences there will be.
void tell_of_differences(grids::Grid& grid, std::span<const Component> components) {
  const grids::Grid plain = grid;
  for (const Component& component : components) {
    grid.has_point_sources |= holds(component.variable.formula, expression::Operation::delta);
    for (const int face : faces_of(grid))
      grid.axes[face / 2].is_radius |= component.impositions[face].is_singular;
  }
  for (const Variable& variable :
       discretise(plain, with_spread_sources(components, plain)).variables) {
    std::vector<Scalar> open{variable.formula};
    for (std::size_t i = 0; i < open.size(); ++i) {
      for (const Scalar& node : outer_inputs(open[i])) {
        if (!node.is_derivative()) continue;
        grid.axes[node.axis()].has_first_differences |=
            grids::is_central(node) || grids::has_stencil(node, expression::Stencil::drift);
        const bool is_second = grids::has_stencil(node, expression::Stencil::second);
        for (const Scalar& argument : (is_second ? node.argument() : node).arguments())
          open.push_back(argument);
      }
    }
  }
}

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

bool is_weak_in_first_order(const Component& component, int face) {
  const grids::Variable& variable = component.variable;
  return component.impositions[face].is_weak || (variable.conditions[face].is_flux != 0 &&
                                                 !is_of_second_order(variable.formula, face / 2));
}

}  // namespace

void assemble(GridSystem& system, std::span<const Component> components) {
  std::vector<Component> kept = with_definitions(system.grid, components);
  for (Component& component : kept)
    component.variable.formula = with_tilts_apart(component.variable.formula, system.grid);
  pass_on_fluxes(system.grid, kept);
  follow_the_winds(kept);
  choose_impositions(system.grid, kept);
  tell_of_differences(system.grid, kept);
  kept = with_spread_sources(kept, system.grid);

  Potentials potentials(system.grid);
  std::vector<Component> fitted = kept;
  for (Component& component : fitted)
    component.variable.formula = potentials.in_rate(component.variable.formula);
  const auto [stepped, media] = discretise(system.grid, fitted);
  system.media = media;
  system.defined = potentials.definitions();
  system.rates = typed_rates(system.grid, components, kept, stepped);
  for (std::size_t i = 0; i < kept.size(); ++i) {
    (kept[i].owner->is_advanced ? system.advanced : system.defined).push_back(stepped[i]);
    for (const int face : faces_of(system.grid))
      system.has_weak_ends[face / 2] |= is_weak_in_first_order(kept[i], face);
    if (const auto shown = as_shown(kept[i], system.grid)) system.shown.push_back(*shown);
  }
  for (const Component& component : components) {
    if (component.owner->is_advanced) continue;
    system.shown.emplace_back(component.variable).formula =
        potentials.in_flux(component.variable.formula);
  }
  for (std::optional<Scalar>& initial : system.initial) {
    if (initial) initial = grids::with_spread_sources(*initial, system.grid);
  }
}

}  // namespace weft::equations
