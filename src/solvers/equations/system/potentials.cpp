#include "solvers/equations/system/potentials.hpp"

#include <algorithm>
#include <cmath>

#include "expression/chain_rule.hpp"
#include "expression/host_function.hpp"
#include "expression/rewrite.hpp"
#include "grids/differences.hpp"
#include "grids/formula_range.hpp"
#include "solvers/equations/system/components.hpp"

namespace weft::equations {
namespace {

using expression::Operation;

constexpr double widest_range = 600;  // Of U, for its exponential to stay in range.

// If it is the same everywhere, at any time and whatever the fields are.
std::optional<double> as_constant(const Scalar& ratio, const grids::Grid& grid) {
  grids::Extremes all;
  for (double number : {0.7, 1.3}) {
    const Scalar sample =
        rewrite(ratio, [&](const Scalar& node, std::vector<Scalar> arguments) -> Scalar {
          if (is_marker(node)) return 0;
          const bool is_unknown = node.is_input() || node.operation() == Operation::time;
          return is_unknown ? number *= 1.1 : with_arguments(node, std::move(arguments));
        });
    const auto [least, greatest] = range_of(sample, grid);
    all = {std::min(all.least, least), std::max(all.greatest, greatest)};
  }
  const bool is_constant = std::abs(all.greatest - all.least) < 1e-12 * std::abs(all.least);
  return is_constant ? std::optional(all.least) : std::nullopt;
}

bool is_slope_of_a_jump(const Scalar& node, int axis) {
  return grids::is_central(node) && node.axis() == axis && grids::can_be_sampled(node.argument()) &&
         !node.depends_on().time && any_node(node, expression::jumps);
}

// Sampled between them, a cell could conduct far better than its point can hold, and be stiff.
Scalar at_the_points(const Scalar& formula, const grids::Grid& grid) {
  return expression::tabulated(
      "Boltzmann's factor", grid.dimension,
      [evaluate = expression::HostFunction({&formula, 1})](expression::Point point) {
        evaluate(point, 0, point);
        return point[0];
      });
}

// The drift and the diffusion may be one derivative in the formula, or two.
std::optional<Scalar> fitted(const Scalar& formula, const Scalar& field, const Scalar& drift,
                             const Scalar& force, const Scalar& diffusion,
                             const grids::Grid& grid) {
  const int axis = drift.axis();
  const Scalar slope = grids::central_difference(axis, field);
  const Scalar diffusivity = dependence(diffusion.argument(), slope);
  const Scalar mobility = dependence(drift.argument(), force) / field;
  if (diffusion.axis() != axis || diffusivity == 0) return std::nullopt;
  const auto weight =
      as_constant(dependence(formula, drift) / dependence(formula, diffusion), grid);
  const auto ratio = as_constant(mobility / diffusivity, grid);
  if (!weight || !ratio) return std::nullopt;
  const Scalar energy = *weight * *ratio * force.argument();
  const auto [least, greatest] = range_of(energy, grid);
  if (greatest - least > widest_range) return std::nullopt;

  const Scalar boltzmann =
      at_the_points(combine(Operation::exp, {(least + greatest) / 2 - energy}), grid);
  const Scalar whole = boltzmann * grids::central_difference(axis, field / boltzmann);
  Scalar flux = replaced(drift.argument(), force, 0);
  flux = drift == diffusion ? replaced(flux, slope, whole)
                            : flux + diffusivity / *weight * (whole - slope);
  return replaced(formula, drift, with_arguments(drift, {flux}));
}

}  // namespace

Scalar with_potentials_fitted(const grids::Variable& variable, const grids::Grid& grid) {
  std::vector<Scalar> derivatives = outer_inputs(variable.formula);
  std::erase_if(derivatives, std::not_fn(&Scalar::is_derivative));
  Scalar formula = variable.formula;
  for (const Scalar& drift : derivatives) {
    const std::vector<Scalar> inputs = outer_inputs(drift.argument());
    const auto force = std::ranges::find_if(
        inputs, [&](const Scalar& input) { return is_slope_of_a_jump(input, drift.axis()); });
    const bool is_mixed = std::ranges::any_of(inputs, [&](const Scalar& input) {
      return input.is_derivative() && input.axis() != drift.axis();
    });
    if (!grids::is_central(drift) || force == inputs.end() || is_mixed) continue;
    for (const Scalar& diffusion : derivatives) {
      const auto result = fitted(formula, variable.field, drift, *force, diffusion, grid);
      if (!result) continue;
      formula = *result;
      break;
    }
  }
  return formula;
}

}  // namespace weft::equations
