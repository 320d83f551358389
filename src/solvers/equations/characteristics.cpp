#include "solvers/equations/characteristics.hpp"

#include <algorithm>

#include "expression/chain_rule.hpp"
#include "expression/limited_flux.hpp"
#include "expression/rewrite.hpp"
#include "solvers/equations/system/components.hpp"

namespace weft::equations {
namespace {

// Enough for a magnetised gas. A larger Jacobian might need more arrays than a sweep may have.
constexpr std::size_t most_laws = 9;

// A node of `limited_div` whose quantity stands for one advanced field.
struct Law {
  Scalar node;
  Scalar field;
  Scalar flux;      // In advanced fields, and with the sign that the wind gives it.
  Scalar capacity;  // How the quantity changes with the field.
};

Scalar in_advanced_fields(const Scalar& formula, const System& system) {
  return substitute(formula, [&](const Scalar& node) -> std::optional<Scalar> {
    if (!node.is_field()) return std::nullopt;
    const auto defined = std::ranges::find(system.defined, node, &grids::Variable::field);
    if (defined == system.defined.end()) return std::nullopt;
    return in_advanced_fields(defined->formula, system);
  });
}

Scalar sign_of_wind(const Scalar& node) {
  return combine(expression::Operation::sign, {node.arguments().back()});
}

std::vector<Law> laws_of(const System& system) {
  std::vector<Scalar> formulas;
  for (const auto* variables : {&system.advanced, &system.defined}) {
    for (const grids::Variable& variable : *variables) formulas.push_back(variable.formula);
  }
  std::vector<Law> laws;
  for (const Scalar& node : expression::nodes_of(formulas)) {
    if (!is_limited_flux(node)) continue;
    const Scalar quantity = in_advanced_fields(quantity_of(node), system);
    const std::vector<Scalar> fields = fields_in({&quantity, 1});
    if (fields.size() != 1) continue;
    laws.push_back({node, fields[0],
                    in_advanced_fields(sign_of_wind(node) * node.argument(), system),
                    sensitivity(quantity, fields[0])});
  }
  return laws;
}

// The law itself, then those along its axis on whose fields its flux depends, directly or not.
std::vector<Law> coupled_to(const Law& own, std::span<const Law> laws) {
  std::vector<Law> coupled{own};
  for (std::size_t i = 0; i < coupled.size(); ++i) {
    for (const Law& law : laws) {
      if (law.node.axis() == own.node.axis() &&
          std::ranges::count(coupled, law.field, &Law::field) == 0 &&
          sensitivity(coupled[i].flux, law.field) != 0) {
        coupled.push_back(law);
      }
    }
  }
  return coupled;
}

std::vector<Scalar> coupling_of(std::span<const Law> coupled) {
  const Scalar sign = sign_of_wind(coupled.front().node);
  std::vector<Scalar> arguments;
  for (const Law& other : coupled.subspan(1)) {
    arguments.push_back(sign * sign_of_wind(other.node) * other.node.argument());
    arguments.push_back(quantity_of(other.node));
  }
  for (const Law& row : coupled) {
    for (const Law& column : coupled)
      arguments.push_back(sign * sensitivity(row.flux, column.field) / column.capacity);
  }
  return arguments;
}

}  // namespace

void couple_conservation_laws(System& system) {
  if (system.grid.accuracy == 2) return;  // Minmod does not ring.
  const std::vector<Law> laws = laws_of(system);
  if (laws.empty()) return;

  const auto couple = [&](const Scalar& node, std::vector<Scalar> arguments) {
    if (const auto own = std::ranges::find(laws, node, &Law::node); own != laws.end()) {
      const std::vector<Law> coupled = coupled_to(*own, laws);
      if (coupled.size() > 1 && coupled.size() <= most_laws) {
        const std::vector<Scalar> coupling = coupling_of(coupled);
        arguments.insert(arguments.end() - 1, coupling.begin(), coupling.end());
      }
    }
    return with_arguments(node, std::move(arguments));
  };
  for (auto* variables : {&system.advanced, &system.defined}) {
    for (grids::Variable& variable : *variables)
      variable.formula = rewrite(variable.formula, couple);
  }
}

}  // namespace weft::equations
