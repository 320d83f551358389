#include "solvers/equations/events.hpp"

#include <algorithm>
#include <numbers>

#include "expression/rewrite.hpp"
#include "expression/thresholds.hpp"
#include "grids/stencils/differences.hpp"

namespace weft::equations {
namespace {

using expression::Operation;
using expression::Scalar;

// With definitions in place of the defined fields, each of which comes after those that it uses.
std::vector<Scalar> formulas_of(const GridSystem& system) {
  std::vector<grids::Variable> defined;
  const auto expand = [&](const Scalar& leaf) {
    const auto known = std::ranges::find(defined, leaf, &grids::Variable::field);
    return known == defined.end() ? leaf : known->formula;
  };
  for (const grids::Variable& variable : std::span(system.typed).subspan(system.advanced.size()))
    defined.push_back({variable.field, with_leaves(variable.formula, expand)});

  std::vector<Scalar> formulas;
  for (const grids::Variable& variable : system.typed) {
    for (const Scalar& formula : all_formulas(variable.formula, variable.conditions))
      formulas.push_back(with_leaves(formula, expand));
  }
  return formulas;
}

bool is_moving_source(const Scalar& node) {
  return node.operation() == Operation::delta && node.depends_on().time;
}

bool is_moving_jump(const Scalar& node) {
  const expression::Variables& used = node.depends_on();
  return is_moving_source(node) || (used.position && used.time && !used.fields && jumps(node));
}

bool has_limited_domain(const Scalar& node) {
  using enum Operation;
  return node.is(sqrt, power, log, asin, acos, bessely, besselk);
}

// The centre and the corners.
std::vector<expression::Point> watched_points(const grids::Grid& grid) {
  std::vector<expression::Point> points(1 + (1 << grid.dimension));
  for (int a = 0; a < grid.dimension; ++a) {
    const grids::Axis& axis = grid.axes[a];
    points.back()[a] = axis.position(axis.points / 2);
    for (int corner = 0; corner < 1 << grid.dimension; ++corner)
      points[corner][a] = axis.position((corner >> a & 1) * (axis.points - 1));
  }
  return points;
}

Scalar for_host(const Scalar& formula) {
  return rewrite(formula, [&](const Scalar& node, std::vector<Scalar> arguments) {
    // Any function of position will do, that keeps the source's path.
    if (node.operation() == Operation::delta)
      return expression::position(node.axis()) * (1 + arguments[0]);
    // Only a divisor that changes can make a pulse.
    if (node.operation() == Operation::divide && !arguments[1].depends_on().time)
      return arguments[0] * (1 / arguments[1]);
    return with_arguments(node, std::move(arguments));
  });
}

}  // namespace

Formulas::Formulas(const GridSystem& system) {
  const std::vector<Scalar> formulas = formulas_of(system);
  for (const Scalar& formula : formulas) {
    if (formula.depends_on().time) timed.push_back(for_host(formula));
  }
  for (const Scalar& node : expression::nodes_of(formulas)) {
    if (is_moving_source(node)) moving_sources.push_back(node);
    has_moving_jumps |= is_moving_jump(node);
    restricts_fields |= node.depends_on().fields && has_limited_domain(node);
    captures_shocks |= grids::has_stencil(node, expression::Stencil::limited);
  }
  jumps_with_fields = expression::jumps_with_fields(formulas);
}

expression::Events events_of(const Formulas& formulas, const grids::Grid& grid, bool is_automatic) {
  std::vector<Scalar> watched = formulas.timed;
  for (const Scalar& node : formulas.moving_sources) {
    if (!is_automatic) break;
    // To each point on its way, it is half a wave.
    const grids::Axis& line = grid.axes[node.axis()];
    Scalar place = node.argument();
    if (!line.periodic) place = min(max(place, line.position(-1)), line.position(line.points));
    watched.push_back(combine(Operation::sin, {std::numbers::pi / line.spacing * place}));
  }
  return {watched, watched_points(grid), is_automatic};
}

bool has_timed_conditions(const GridSystem& system, int face) {
  return std::ranges::any_of(system.advanced, [&](const grids::Variable& variable) {
    return std::ranges::any_of(variable.conditions[face].parts(),
                               [](const Scalar& part) { return part.depends_on().time; });
  });
}

bool has_timed_conditions(const GridSystem& system) {
  for (int face = 0; face < grids::faces; ++face) {
    if (has_timed_conditions(system, face)) return true;
  }
  return false;
}

}  // namespace weft::equations
