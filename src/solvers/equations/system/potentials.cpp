#include "solvers/equations/system/potentials.hpp"

#include <algorithm>
#include <cmath>

#include "expression/chain_rule.hpp"
#include "expression/rewrite.hpp"
#include "grids/differences.hpp"
#include "grids/formula_range.hpp"
#include "solvers/equations/system/components.hpp"

namespace weft::equations {
namespace {

using expression::Operation;
using grids::central_differences_in;

constexpr double highest_energy = 300;  // For its exponential to stay in range.

bool are_alike(const Scalar& a, const Scalar& b, const grids::Grid& grid) {
  const auto size = [&](const Scalar& f) {
    return range_of(combine(Operation::abs, {f}), grid).greatest;
  };
  if (a == b) return true;
  const double largest = size(a);
  return largest > 0 && size(a - b) < 1e-12 * largest;
}

// If the fields and the time cancel out of it.
std::optional<Scalar> as_formula(const Scalar& ratio, const grids::Grid& grid) {
  const auto sample = [&](double number) {
    return rewrite(ratio, [&](const Scalar& node, std::vector<Scalar> arguments) -> Scalar {
      if (is_marker(node)) return 0;
      const bool is_unknown = node.is_input() || node.operation() == Operation::time;
      return is_unknown ? number *= 1.1 : with_arguments(node, std::move(arguments));
    });
  };
  const Scalar formula = sample(0.7);
  const double least = range_of(formula, grid).least;
  if (!std::isfinite(least) || !are_alike(formula, sample(1.3), grid)) return std::nullopt;
  return are_alike(formula, least, grid) ? least : formula;
}

struct Potential {
  Scalar jumping;
  Scalar rest;
};

Potential terms_of(const Scalar& sum) {
  using enum Operation;
  const Operation operation = sum.operation();
  const bool is_linear =
      operation == negate || operation == add || operation == subtract ||
      (operation == multiply &&
       std::ranges::any_of(sum.arguments(),
                           [](const Scalar& a) { return a.constant().has_value(); })) ||
      (operation == divide && sum.arguments()[1].constant());
  if (!is_linear) {
    const auto is_step = [](const Scalar& node) {
      return jumps(node) && node.depends_on().position;
    };
    return grids::can_be_sampled(sum) && any_node(sum, is_step) ? Potential{sum, 0}
                                                                : Potential{0, sum};
  }
  std::vector<Scalar> jumping;
  std::vector<Scalar> rest;
  for (const Scalar& part : sum.arguments()) {
    const bool scales = operation >= multiply && part.constant();
    const Potential terms = scales ? Potential{part, part} : terms_of(part);
    jumping.push_back(terms.jumping);
    rest.push_back(terms.rest);
  }
  return {without_zeros(combine(operation, jumping)), without_zeros(combine(operation, rest))};
}

}  // namespace

Potentials::Potentials(const grids::Grid& grid)
    : grid_(grid),
      one_(expression::tabulated("one", grid.dimension, [](const auto&) { return 1.0; })) {}

// Data is taken at the points. Sampled between them, a cell could conduct far better than its point
// can hold, and be stiff.
Scalar Potentials::boltzmann_factor(const Scalar& field, const Scalar& energy) {
  for (const Fit& fit : fits_) {
    if (fit.field == field && are_alike(fit.energy, energy, grid_)) return fit.boltzmann;
  }
  const auto [least, greatest] = range_of(energy, grid_);
  const Scalar depth = std::min((least + greatest) / 2, least + highest_energy) - energy;
  const Scalar exponent =
      combine(Operation::max, {combine(Operation::min, {depth, highest_energy}), -highest_energy});
  return fits_.emplace_back(Fit{field, energy, combine(Operation::exp, {one_ * exponent})})
      .boltzmann;
}

// The flux `drift`, if its force has a jump that acts on the field whose slope is in `diffusion`.
std::optional<Scalar> Potentials::fitted(const Scalar& drift, const Scalar& force,
                                         const Scalar& diffusion, double weight,
                                         const Scalar& slope) {
  const int axis = force.axis();
  const Scalar& field = slope.argument();
  if (slope.axis() != axis || !field.is_field()) return std::nullopt;
  const auto [jumping, rest] = terms_of(force.argument());
  if (jumping == 0 || dependence(drift, force) == 0) return std::nullopt;
  const Scalar diffusivity = dependence(diffusion, slope) / weight;
  const auto ratio = as_formula(dependence(drift, force) / (field * diffusivity), grid_);
  if (!ratio) return std::nullopt;

  const Scalar boltzmann = boltzmann_factor(field, *ratio * jumping);
  const Scalar whole = boltzmann * grids::central_difference(axis, field / boltzmann) -
                       without_zeros(field * jumping * derivative(axis, *ratio));
  const bool varies = rest.depends_on().fields || rest.depends_on().position;
  const Scalar flux = replaced(drift, force, varies ? grids::central_difference(axis, rest) : 0);
  return drift == diffusion ? replaced(flux, slope, whole) : flux + diffusivity * (whole - slope);
}

// Any other drift must meet the same resistance. It carries the field over Boltzmann's factor,
// which is smooth, and has a name so that it is averaged as a whole.
Scalar Potentials::with_drifts_in_medium(const Scalar& flux, const Fit& fit) {
  const Scalar smooth = fit.field / fit.boltzmann;
  Scalar drifts = flux;
  Scalar diffusion;
  for (const Scalar& slope : central_differences_in(flux)) {
    if (slope.argument() != smooth && slope.argument() != fit.field) continue;
    const Scalar diffusivity = dependence(flux, slope);
    if (diffusivity.depends_on().derivatives) return flux;
    diffusion = diffusion + diffusivity * slope;
    drifts = replaced(drifts, slope, 0);
  }
  if (dependence(drifts, fit.field) == 0) return flux;
  auto known = std::ranges::find(definitions_, smooth, &grids::Variable::formula);
  if (known == definitions_.end())
    known = definitions_.insert(
        known, {expression::field("over Boltzmann's factor", static_cast<int>(definitions_.size())),
                smooth});
  return diffusion + replaced(drifts, fit.field, fit.boltzmann * known->field);
}

Scalar Potentials::in_flux(const Scalar& flux) {
  Scalar result = flux;
  for (const Scalar& force : central_differences_in(flux)) {
    for (const Scalar& slope : central_differences_in(result))
      result = fitted(result, force, result, 1, slope).value_or(result);
  }
  return result;
}

Scalar Potentials::in_rate(const Scalar& rate) {
  const auto with_other_diffusion = [&](const Scalar& drift, const Scalar& force,
                                        const Scalar& flux) {
    for (const Scalar& other : outer_inputs(rate)) {
      if (!other.is_derivative() || other == drift || other.axis() != drift.axis()) continue;
      const auto weight = as_formula(dependence(rate, drift) / dependence(rate, other), grid_);
      if (!weight || !weight->constant()) continue;
      for (const Scalar& slope : central_differences_in(other.argument())) {
        if (const auto result = fitted(flux, force, other.argument(), *weight->constant(), slope))
          return *result;
      }
    }
    return flux;
  };
  const Scalar result = with_outer_inputs(rate, [&](const Scalar& node) {
    if (!grids::is_central(node)) return node;
    Scalar flux = in_flux(node.argument());
    for (const Scalar& force : central_differences_in(flux)) {
      if (terms_of(force.argument()).jumping != 0) flux = with_other_diffusion(node, force, flux);
    }
    return with_arguments(node, {flux});
  });
  if (result == rate) return rate;
  return with_outer_inputs(result, [&](const Scalar& node) {
    if (!grids::is_central(node)) return node;
    Scalar flux = node.argument();
    for (const Fit& fit : fits_) {
      if (any_node(result, [&](const Scalar& part) { return part == fit.field / fit.boltzmann; }))
        flux = with_drifts_in_medium(flux, fit);
    }
    return with_arguments(node, {flux});
  });
}

}  // namespace weft::equations
