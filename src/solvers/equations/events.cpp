#include "solvers/equations/events.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numbers>

#include "expression/rewrite.hpp"
#include "expression/thresholds.hpp"

namespace weft::equations {
namespace {

using expression::Operation;
using expression::Scalar;

std::vector<Scalar> formulas_of(const System& system) {
  std::vector<Scalar> formulas;
  for (const auto* variables : {&system.advanced, &system.defined}) {
    for (const grids::Variable& variable : *variables) {
      formulas.push_back(variable.formula);
      for (const grids::Condition& condition : variable.conditions)
        std::ranges::copy(condition.parts(), std::back_inserter(formulas));
    }
  }
  for (Scalar& formula : formulas) formula = expanded(formula, system);
  return formulas;
}

bool is_moving_jump(const Scalar& node) {
  using enum Operation;
  const expression::Variables& used = node.depends_on();
  return used.position && used.time && !used.fields &&
         std::ranges::count(std::array{less, less_equal, equal, sign, floor}, node.operation()) > 0;
}

bool is_floor_of_time(const Scalar& node) {
  return node.operation() == Operation::floor &&
         node.depends_on() == expression::Variables{.time = true};
}

// The floors of time that moving jumps use directly. They count the cells that a point source has
// passed, and nothing switches as it enters the next.
std::vector<Scalar> cell_counts(std::span<const Scalar> formulas) {
  std::vector<Scalar> open = expression::nodes_of(formulas);
  std::erase_if(open, std::not_fn(is_moving_jump));
  std::vector<Scalar> counts;
  for (std::size_t next = 0; next < open.size(); ++next) {
    for (const Scalar& part : std::vector(open[next].arguments())) {
      std::vector<Scalar>& list = is_floor_of_time(part) ? counts : open;
      if (part.depends_on().time && std::ranges::count(list, part) == 0) list.push_back(part);
    }
  }
  return counts;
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

}  // namespace

Scalar expanded(const Scalar& formula, const System& system) {
  std::map<const grids::Variable*, Scalar> definitions;
  const expression::Rule expand = [&](const Scalar& node, std::vector<Scalar> arguments) {
    if (!node.is_field()) return with_arguments(node, std::move(arguments));
    const auto defined = std::ranges::find(system.defined, node, &grids::Variable::field);
    if (defined == system.defined.end()) return node;
    if (!definitions.contains(&*defined))
      definitions.emplace(&*defined, rewrite(defined->formula, expand));
    return definitions.at(&*defined);
  };
  return rewrite(formula, expand);
}

std::vector<Scalar> timed_formulas(const System& system) {
  std::vector<Scalar> formulas = formulas_of(system);
  std::erase_if(formulas, [](const Scalar& formula) { return !formula.depends_on().time; });
  const std::vector<Scalar> counts = cell_counts(formulas);
  for (Scalar& formula : formulas) {
    formula = rewrite(formula, [&](const Scalar& node, std::vector<Scalar> arguments) {
      if (is_floor_of_time(node) && std::ranges::count(counts, node) > 0) return arguments[0];
      // Only a divisor that changes can make a pulse.
      if (node.operation() == Operation::divide && !arguments[1].depends_on().time)
        return arguments[0] * (1 / arguments[1]);
      return with_arguments(node, std::move(arguments));
    });
  }
  return formulas;
}

expression::Events events_of(const System& system, bool is_automatic) {
  std::vector<Scalar> formulas = timed_formulas(system);
  if (is_automatic) {
    // To each point on its way, a moving source is half a wave.
    for (const Scalar& count : cell_counts(formulas_of(system)))
      formulas.push_back(combine(Operation::sin, {std::numbers::pi * count.argument()}));
  }
  return {formulas, watched_points(system.grid), is_automatic};
}

bool has_timed_conditions(const System& system, int face) {
  return std::ranges::any_of(system.advanced, [&](const grids::Variable& variable) {
    return std::ranges::any_of(variable.conditions[face].parts(),
                               [](const Scalar& part) { return part.depends_on().time; });
  });
}

bool has_timed_conditions(const System& system) {
  for (int face = 0; face < grids::faces; ++face) {
    if (has_timed_conditions(system, face)) return true;
  }
  return false;
}

bool has_moving_jumps(const System& system) {
  return std::ranges::any_of(expression::nodes_of(formulas_of(system)), is_moving_jump);
}

bool jumps_with_fields(const System& system) {
  return expression::jumps_with_fields(formulas_of(system));
}

bool captures_shocks(const System& system) {
  return std::ranges::any_of(expression::nodes_of(formulas_of(system)), [](const Scalar& node) {
    return node.is_derivative() && node.label().stencil == expression::Stencil::limited;
  });
}

}  // namespace weft::equations
