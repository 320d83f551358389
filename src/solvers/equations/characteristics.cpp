#include "solvers/equations/characteristics.hpp"

#include <algorithm>
#include <utility>

#include "expression/chain_rule.hpp"
#include "expression/limited_flux.hpp"
#include "expression/rewrite.hpp"
#include "grids/stencils/face_fluxes.hpp"
#include "solvers/equations/on_grid/components.hpp"

namespace weft::equations {
namespace {

// Enough for a magnetised gas. A larger Jacobian might need more arrays than a sweep may have.
constexpr std::size_t most_laws = 9;

// A node of `limited_div` whose quantity stands for one advanced field.
struct Member {
  Scalar node;
  Scalar field;
  grids::Law law;
  Scalar flux;   // In advanced fields.
  Scalar share;  // How the law's value changes with the field.
};

Scalar in_advanced_fields(const Scalar& formula, const GridSystem& system) {
  return substitute(formula, [&](const Scalar& node) -> std::optional<Scalar> {
    if (!node.is_field()) return std::nullopt;
    const auto defined = std::ranges::find(system.defined, node, &grids::Variable::field);
    if (defined == system.defined.end()) return std::nullopt;
    return in_advanced_fields(defined->formula, system);
  });
}

// Whether the quantity has a jump in space that the flux lacks, as p / K has across layers. A
// uniform field must then stay as it is, so the splitting may not see that jump.
bool has_own_medium(const Scalar& quantity, const Scalar& flux) {
  return any_node(quantity, [&](const Scalar& node) {
    const bool is_medium = (jumps(node) || node.is_data()) && node.depends_on().position &&
                           fields_in({&node, 1}).empty();
    return is_medium && !holds(flux, node);
  });
}

std::vector<Member> members_of(const GridSystem& system) {
  std::vector<Scalar> formulas;
  for (const auto* variables : {&system.advanced, &system.defined}) {
    for (const grids::Variable& variable : *variables) formulas.push_back(variable.formula);
  }
  std::vector<Member> members;
  for (const Scalar& node : expression::nodes_of(formulas)) {
    if (!is_limited_flux(node)) continue;
    const Scalar quantity = in_advanced_fields(quantity_of(node), system);
    const std::vector<Scalar> fields = fields_in({&quantity, 1});
    if (fields.size() != 1) continue;
    Member member{node, fields[0], grids::law_of(node), in_advanced_fields(node.argument(), system),
                  sensitivity(quantity, fields[0])};
    if (has_own_medium(quantity, member.flux)) {
      member.law.value = member.field;
      member.law.capacity = member.law.capacity * std::exchange(member.share, 1);
    }
    members.push_back(member);
  }
  return members;
}

// A component of a vector also takes those that it carries, as in shallow water. They move with the
// flow, so they leave its waves as they are, and save a second projection.
bool needs(const Member& one, const Member& other) {
  return sensitivity(one.flux, other.field) != 0 ||
         (one.field.field() == other.field.field() && sensitivity(other.flux, one.field) != 0);
}

// The law itself, and those along its axis that it needs, directly or not. Laws that need each
// other get the same list, and so share their waves.
std::vector<const Member*> coupled_to(const Member& own, std::span<const Member> members) {
  std::vector coupled{&own};
  for (std::size_t i = 0; i < coupled.size(); ++i) {
    for (const Member& member : members) {
      if (member.node.axis() == own.node.axis() &&
          std::ranges::count(coupled, member.field, &Member::field) == 0 &&
          needs(*coupled[i], member)) {
        coupled.push_back(&member);
      }
    }
  }
  std::ranges::sort(coupled);
  return coupled;
}

Scalar through_faces(const Member& own, std::span<const Member* const> coupled) {
  std::vector<grids::Law> laws;
  std::vector<Scalar> jacobian;
  for (const Member* row : coupled) {
    laws.push_back(row->law);
    for (const Member* column : coupled)
      jacobian.push_back(sensitivity(row->flux, column->field) / column->share);
  }
  const auto place = std::ranges::find(coupled, &own) - coupled.begin();
  return grids::through_faces(own.node, laws, static_cast<int>(place), jacobian);
}

}  // namespace

void couple_conservation_laws(GridSystem& system) {
  // Minmod damps enough by itself, unless Euler's method undoes that.
  const bool needs_waves = system.grid.accuracy > 2 || system.scheme.order == 1;
  const std::vector<Member> members = members_of(system);
  if (members.empty()) return;

  const auto couple = [&](const Scalar& node, std::vector<Scalar> arguments) {
    const auto own = std::ranges::find(members, node, &Member::node);
    if (own == members.end()) return with_arguments(node, std::move(arguments));
    const std::vector<const Member*> coupled = coupled_to(*own, members);
    if (needs_waves && coupled.size() > 1 && coupled.size() <= most_laws)
      return through_faces(*own, coupled);
    return grids::through_faces(node, {&own->law, 1});
  };
  for (auto* variables : {&system.advanced, &system.defined}) {
    for (grids::Variable& variable : *variables)
      variable.formula = rewrite(variable.formula, couple);
  }
}

}  // namespace weft::equations
