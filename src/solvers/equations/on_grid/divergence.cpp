#include "solvers/equations/on_grid/divergence.hpp"

#include <algorithm>

#include "expression/chain_rule.hpp"
#include "expression/limited_flux.hpp"
#include "expression/rewrite.hpp"
#include "grids/stencils/differences.hpp"
#include "solvers/equations/on_grid/carrying.hpp"

namespace weft::equations {
namespace {

using expression::Operation;
using expression::Stencil;

bool is_laplacian(const Scalar& node) {
  if (node.operation() != Operation::add) return grids::has_stencil(node, Stencil::second);
  return std::ranges::all_of(node.arguments(), is_laplacian);
}

// `ddx` may be a divergence too, as in ddx(u * c), but not in u * ddx(c).
std::vector<Scalar> derivatives_of_fluxes(const grids::Variable& variable, int axis) {
  std::vector<Scalar> fluxes;
  std::vector<Scalar> other_fields;
  for (const Scalar& node : outer_inputs(variable.formula)) {
    if (!node.is_derivative_along(axis) || !node.depends_on().fields) continue;
    if (grids::has_stencil(node, Stencil::of_flux) || is_limited_flux(node) ||
        is_of_second_order(node, axis)) {
      fluxes.push_back(node);
    } else if (grids::is_central(node) && node.argument() != variable.field &&
               !dependence(variable.formula, node).depends_on().fields) {
      (node.argument().is_field() ? other_fields : fluxes).push_back(node);
    }
  }
  return fluxes.empty() ? other_fields : fluxes;
}

// The smallest part of a formula that holds all of the derivatives.
Scalar part_with(const Scalar& formula, std::span<const Scalar> derivatives) {
  if (formula.is_derivative()) return formula;
  std::vector<Scalar> holders = formula.arguments();
  std::erase_if(holders, [&](const Scalar& part) {
    const std::vector<Scalar> inputs = outer_inputs(part);
    return std::ranges::find_first_of(inputs, derivatives) == inputs.end();
  });
  const bool scales = formula.operation() == Operation::multiply;
  if (holders.size() != 1 || (scales && is_laplacian(holders.front()))) return formula;
  return part_with(holders.front(), derivatives);
}

}  // namespace

std::optional<DivergenceTerms> divergence_in(const grids::Variable& variable, int axis) {
  const std::vector<Scalar> derivatives = derivatives_of_fluxes(variable, axis);
  if (derivatives.empty()) return std::nullopt;
  const Scalar part = part_with(variable.formula, derivatives);
  DivergenceTerms divergence{.factor = dependence(variable.formula, part)};
  for (const Scalar& node : derivatives) divergence.terms.push_back({dependence(part, node), node});
  return divergence;
}

}  // namespace weft::equations
