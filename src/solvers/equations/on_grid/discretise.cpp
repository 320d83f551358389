#include "solvers/equations/on_grid/discretise.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "expression/chain_rule.hpp"
#include "expression/rewrite.hpp"
#include "grids/stencils/compact.hpp"
#include "grids/stencils/differences.hpp"
#include "solvers/equations/on_grid/axis.hpp"
#include "solvers/equations/on_grid/carrying.hpp"
#include "solvers/equations/on_grid/divergence.hpp"
#include "solvers/equations/on_grid/grid.hpp"
#include "solvers/equations/on_grid/imposition.hpp"

namespace weft::equations {
namespace {

using expression::Stencil;
using grids::Condition;
using grids::outward;

Scalar added_on(int face, const Scalar& where, const Scalar& formula, const Scalar& term) {
  return choose(grids::on_face(face), formula + choose(where, without_zeros(term), 0), formula);
}

// Of a field's own first derivative.
Scalar at_inflow(int face, const Scalar& coefficient) {
  return choose(is_less(0, outward(face) * coefficient), coefficient, 0);
}

// On a face it is one-sided, with no more points than upwinding takes.
Scalar slope_of(int axis, const Scalar& f) {
  return grids::difference(axis, Stencil::upwind, {f, 1});
}

// The equation of one component.
class Equation final : public grids::Givens {
 public:
  Equation(const grids::Grid& grid, const grids::Compactor& compactor,
           std::span<const Component> components, const Component& own,
           std::vector<grids::Medium> others = {})
      : Givens(std::move(others)),
        grid_(grid),
        compactor_(compactor),
        components_(components),
        own_(own) {}

  [[nodiscard]] grids::Variable discretised() const {
    grids::Variable variable = own_.variable;
    variable.formula = derivatives_at_axes(own_, components_, grid_);
    for (const int face : faces_of(grid_)) {
      if (!is_overwritten(face)) variable.formula = with_first_order_terms(face, variable.formula);
      variable.conditions[face] = left_to_set(face);
    }
    transform(variable, [&](const Scalar& formula) { return compact(formula); });
    for (const int face : faces_of(grid_)) {
      if (condition_on(face).is_flux != 0) impose_flux(face, variable);
    }
    transform(variable, [](const Scalar& formula) {
      return with_leaves(formula, [](const Scalar& leaf) {
        return is_marker(leaf) ? grids::on_face(leaf.component()) : leaf;
      });
    });
    return variable;
  }

  [[nodiscard]] Scalar inside(const Scalar& flux) const override { return on(-1, flux); }

  [[nodiscard]] Scalar on(int face, const Scalar& flux) const override {
    return with_outer_inputs(flux, [&](const Scalar& input) -> Scalar {
      if (is_marker(input) && !grids::is_face_marker(input)) return input.component() == face;
      const Component* component = find_component(components_, input);
      if (face < 0 || component == nullptr || !component->impositions[face].is_weak) return input;
      const Condition& condition = component->variable.conditions[face];
      return choose(condition.is_value, condition.amount, input);
    });
  }

  [[nodiscard]] std::vector<Scalar> partners(int axis) const override {
    std::vector<Scalar> fields;
    for (const Component& other : components_) {
      if (&other != &own_ &&
          slope_coefficient(other.variable.formula, axis, own_.variable.field) != 0)
        fields.push_back(other.variable.field);
    }
    return fields;
  }

  // By the chain rule.
  [[nodiscard]] Scalar slope(int face, const Scalar& f, const Difference& own) const override {
    Scalar sum = sensitivity(f, expression::position(face / 2));
    bool is_given = false;
    for (const Scalar& input : outer_inputs(f)) {
      if (is_marker(input)) continue;
      Scalar part = own(input);
      if (const Component* component = find_component(components_, input)) {
        const Scalar& is_natural = component->impositions[face].is_natural;
        part = choose(is_natural, given_slope(*component, face), part);
        is_given |= is_natural != 0;
      }
      sum = sum + sensitivity(f, input) * part;
    }
    return is_given ? without_zeros(sum) : own(f);
  }

  // Between boundaries, a third derivative sums by parts only as three first ones.
  [[nodiscard]] bool stays_central(const Scalar& node) const override {
    const int axis = node.axis();
    return grid_.is_bounded(axis) &&
           std::ranges::any_of(outer_inputs(own_.variable.formula), [&](const Scalar& outer) {
             return order_along(outer, axis) == 3 && holds(outer, node);
           });
  }

  // Shifted stencils serve plain diffusion between given values, with no point sources. At second
  // order they differ only at the points that those values overwrite.
  [[nodiscard]] bool needs_symmetry(const Scalar& node, const Scalar& f) const override {
    const int axis = node.axis();
    const Scalar factor = dependence(own_.variable.formula, node);
    if (!is_overwritten(2 * axis) || !is_overwritten(2 * axis + 1) || factor == 0) return true;
    return grid_.accuracy > 2 &&
           (f != own_.variable.field || !factor.constant() || grid_.has_point_sources);
  }

 private:
  static Scalar given_slope(const Component& component, int face) {
    return outward(face) * component.variable.conditions[face].amount;
  }

  [[nodiscard]] const Condition& condition_on(int face) const {
    return own_.variable.conditions[face];
  }

  [[nodiscard]] bool is_overwritten(int face) const {
    return condition_on(face).is_value == 1 && !own_.impositions[face].is_weak;
  }

  [[nodiscard]] Condition left_to_set(int face) const {
    const Condition& given = condition_on(face);
    const Imposition& imposition = own_.impositions[face];
    const Condition left{imposition.is_weak ? 0 : given.is_value,
                         imposition.is_natural == given.is_gradient
                             ? 0
                             : choose(imposition.is_natural, 0, given.is_gradient),
                         given.amount};
    return left.is_value == 0 && left.is_gradient == 0 ? Condition{} : left;
  }

  // A given gradient also takes the place of a first derivative: in another field's wave equation,
  // and in its own where that flows in. One that uses fields may balance a diffusive flux against
  // the advective one, so both are left as they are.
  [[nodiscard]] Scalar with_first_order_terms(int face, Scalar formula) const {
    const int axis = face / 2;
    const Condition& condition = condition_on(face);
    const bool diffuses = is_of_second_order(own_.variable.formula, axis) || condition.is_flux != 0;
    const bool balances =
        diffuses && (condition.is_flux != 0 || !fields_in(condition.parts()).empty());
    for (const Component& other : components_) {
      const Scalar& is_natural = other.impositions[face].is_natural;
      const bool is_own = &other == &own_;
      if (is_natural == 0 || (is_own ? balances : diffuses)) continue;
      const Scalar& field = other.variable.field;
      Scalar factor = slope_coefficient(own_.variable.formula, axis, field);
      if (factor == 0) continue;
      if (is_own) factor = at_inflow(face, factor);
      formula = added_on(face, is_natural, formula,
                         factor * (given_slope(other, face) - slope_of(axis, field)));
    }
    const bool needs_half_cell = balances && condition.is_flux == 0 && grid_.accuracy == 2;
    return needs_half_cell ? with_upwind_half_cell(face, formula) : formula;
  }

  // First-order upwinding conserves only if the boundary point is half a cell.
  [[nodiscard]] Scalar with_upwind_half_cell(int face, Scalar formula) const {
    for (const Scalar& node : outer_inputs(own_.variable.formula)) {
      if (!grids::has_stencil(node, Stencil::upwind) || node.axis() != face / 2) continue;
      const Scalar side = outward(face) * sign(node.arguments().back());
      formula = added_on(
          face, 1, formula,
          sensitivity(own_.variable.formula, node) * side * slope_of(face / 2, node.argument()));
    }
    return formula;
  }

  void impose_flux(int face, grids::Variable& variable) const {
    const auto divergence = divergence_in(own_.variable, face / 2);
    if (!divergence) {
      refuse_flux(face, fmt::format("the equation of '{}' has no divergence", own_.name),
                  "write its term as div(...), or give a gradient or a value");
    }
    Scalar present;
    for (const auto& [weight, derivative] : divergence->terms)
      present = present + compact(weight) * compactor_.flux_on(face, derivative, *this);
    present = without_zeros(outward(face) * present);
    if (!present.depends_on().derivatives && is_of_second_order(own_.variable.formula, face / 2)) {
      refuse_flux(face, fmt::format("other conditions already fix the flux of '{}'", own_.name),
                  "give the flux to the field whose equation has its divergence, and keep one "
                  "condition for each second derivative");
    }

    const Scalar wanted = compact(condition_on(face).amount);
    Scalar where = compact(condition_on(face).is_flux);
    if (const auto gradient = as_gradient(face, wanted, present)) {
      const Scalar& field = own_.variable.field;
      const Scalar is_set =
          dependence(wanted, field) == 0 || own_.impositions[face].has_source
              ? 0
              : choose(is_stiff(*gradient, field, grid_.axes[face / 2].spacing), where, 0);
      Condition& left = variable.conditions[face];
      left = {left.is_value, choose(is_set, 1, left.is_gradient),
              choose(is_set, *gradient, left.amount)};
      where = choose(is_set, 0, where);
      variable.formula = added_on(face, where, variable.formula,
                                  compact(advected_in(face, *divergence, *gradient)));
    }
    variable.formula = added_on(face, where, variable.formula,
                                outward(face) * compactor_.gain_on(face) *
                                    compact(divergence->factor) * (wanted - present));
  }

  // As for a gradient, in the advection that is no part of the flux.
  [[nodiscard]] Scalar advected_in(int face, const DivergenceTerms& divergence,
                                   const Scalar& gradient) const {
    const Scalar& field = own_.variable.field;
    const Scalar rest = with_outer_inputs(own_.variable.formula, [&](const Scalar& input) {
      return std::ranges::count(divergence.terms, input, &DivergenceTerms::Term::derivative) > 0
                 ? 0
                 : input;
    });
    return without_zeros(at_inflow(face, slope_coefficient(rest, face / 2, field)) *
                         (outward(face) * gradient - slope_of(face / 2, field)));
  }

  // If the flux holds no other derivative than its field's own.
  [[nodiscard]] std::optional<Scalar> as_gradient(int face, const Scalar& wanted,
                                                  const Scalar& present) const {
    const Scalar slope = grids::difference(face / 2, Stencil::at_face, {own_.variable.field});
    const Scalar conductivity = without_zeros(outward(face) * sensitivity(present, slope));
    const Scalar rest = without_zeros(with_outer_inputs(
        present, [&](const Scalar& input) { return input == slope ? 0 : input; }));
    Scalar gradient = (wanted - rest) / conductivity;
    const bool is_pointwise = std::ranges::all_of(outer_inputs(gradient), [&](const Scalar& input) {
      const Component* component = find_component(components_, input);
      return input.is_data() || (component != nullptr && component->owner->is_advanced);
    });
    if (conductivity == 0 || !is_pointwise) return std::nullopt;
    return gradient;
  }

  [[noreturn]] void refuse_flux(int face, const std::string& problem,
                                const std::string& fix) const {
    throw InputError(*own_.places[face], fmt::format("on {}, {}", face_names[face], problem), fix);
  }

  [[nodiscard]] Scalar compact(const Scalar& formula) const {
    return compactor_.compact(formula, *this);
  }

  const grids::Grid& grid_;
  const grids::Compactor& compactor_;
  std::span<const Component> components_;
  const Component& own_;
};

// A medium, and the equation whose fluxes pass through it.
struct Diffusion {
  grids::Medium medium;
  const Component* owner;
};

// Whether the component must keep central slopes of the diffusing field, to bound the energy: in
// those fluxes themselves, and in the other half of a wave.
bool is_part_of(const Diffusion& diffusion, const Component& component) {
  const Scalar factor = dependence(component.variable.formula, diffusion.medium.slope);
  const Scalar& field = component.variable.field;
  return &component == diffusion.owner || holds(diffusion.medium.slope, field) ||
         (factor != 0 && !factor.depends_on().fields &&
          holds(diffusion.owner->variable.formula, field));
}

std::vector<Diffusion> diffusions_in(std::span<const Component> components, const grids::Grid& grid,
                                     const grids::Compactor& compactor) {
  std::vector<Diffusion> all;
  for (const Component& owner : components) {
    const Equation equation(grid, compactor, components, owner);
    for (const grids::Medium& medium : compactor.media_in(owner.variable.formula, equation)) {
      const auto is_alike = [&](const Diffusion& one) { return one.medium.slope == medium.slope; };
      if (medium.conductivity.resistivity.depends_on().derivatives ||
          medium.slope.argument().depends_on().derivatives)
        continue;
      if (medium.slope.argument() == owner.variable.field) std::erase_if(all, is_alike);
      if (std::ranges::none_of(all, is_alike)) all.push_back({medium, &owner});
    }
  }
  return all;
}

}  // namespace

Discretised discretise(const grids::Grid& grid, std::span<const Component> components) {
  std::vector<Scalar> formulas;
  for (const Component& component : components) formulas.push_back(component.variable.formula);
  const grids::Compactor compactor(grid, formulas);
  const std::vector<Diffusion> diffusions = diffusions_in(components, grid, compactor);
  Discretised result;
  for (const Diffusion& diffusion : diffusions) result.media.push_back(diffusion.medium);
  for (const Component& component : components) {
    std::vector<grids::Medium> media;
    for (const Diffusion& diffusion : diffusions) {
      if (!is_part_of(diffusion, component)) media.push_back(diffusion.medium);
    }
    result.variables.push_back(
        Equation(grid, compactor, components, component, media).discretised());
  }
  return result;
}

}  // namespace weft::equations
