#include "solvers/equations/on_grid/typed_rates.hpp"

#include <algorithm>

#include "expression/chain_rule.hpp"
#include "expression/rewrite.hpp"
#include "grids/stencils/closures.hpp"
#include "grids/stencils/differences.hpp"
#include "solvers/equations/on_grid/grid.hpp"

namespace weft::equations {
namespace {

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

// Away from the faces.
Scalar in_advanced_fields(const Scalar& formula, std::span<const Component> components) {
  return with_leaves(formula, [&](const Scalar& leaf) -> Scalar {
    if (is_marker(leaf)) return 0;
    const Component* used = find_component(components, leaf);
    if (used == nullptr || used->owner->is_advanced) return leaf;
    return in_advanced_fields(used->variable.formula, components);
  });
}

Scalar on_one_face(int face, const Scalar& term, const Scalar& coefficient,
                   const grids::Grid& grid) {
  return grids::difference(face / 2, expression::Stencil::at_face,
                           {term, choose(lies_near(face, 1, grid), coefficient, 0)});
}

// With the coefficients of the next point on the face, where the equation is not used.
Scalar short_of(int face, const Scalar& rate, const grids::Grid& grid) {
  const Scalar position = expression::position(face / 2);
  const Scalar inward = -grids::outward(face) * grid.axes[face / 2].spacing;
  const Scalar moved = position + choose(lies_near(face, 1, grid), inward, 0);
  return with_leaves(rate, [&](const Scalar& leaf) { return leaf == position ? moved : leaf; });
}

// The antisymmetric part of a tensor cancels where it is uniform. It carries its field along its
// own contours, and along a closed face.
Scalar hall_drift(const Component& component, const Scalar& rate, const grids::Grid& grid) {
  const Scalar& field = component.variable.field;
  const auto tensor = [&](int a, int b) {
    Scalar sum;
    for (const Scalar& node : outer_inputs(rate)) {
      if (!grids::is_central(node) || node.axis() != a) continue;
      sum = sum + sensitivity(rate, node) *
                      sensitivity(node.argument(), grids::central_difference(b, field));
    }
    return without_zeros(sum);
  };
  Scalar drift;
  for (int a = 0; a < grid.dimension; ++a) {
    for (int b = 0; b < grid.dimension; ++b) {
      const Scalar there = tensor(a, b);
      const Scalar back = tensor(b, a);
      if (there == back) continue;
      const Scalar hall = (there - back) / 2;
      const Scalar slope = grids::central_difference(b, field);
      if (hall.depends_on().position && !hall.depends_on().fields)
        drift = drift + grids::central_difference(a, hall) * slope;
      for (int face = 2 * a; face < 2 * a + 2 && grid.is_bounded(a); ++face) {
        if (component.variable.conditions[face].is_value == 1) continue;
        const double length = grids::edge_weights(grid, a).front() * grid.axes[a].spacing;
        drift = drift + on_one_face(face, slope, hall / length, grid);
      }
    }
  }
  return drift;
}

// The advanced fields that a formula uses, through definitions too.
void add_used(std::span<const Component> typed, const Scalar& formula, std::vector<Scalar>& used) {
  for (const Scalar& field : fields_in({&formula, 1})) {
    const Component& component = *find_component(typed, field);
    if (!component.owner->is_advanced) {
      add_used(typed, component.variable.formula, used);
    } else if (std::ranges::count(used, field) == 0) {
      used.push_back(field);
    }
  }
}

}  // namespace

std::vector<Scalar> typed_rates(const grids::Grid& grid, std::span<const Component> typed,
                                std::span<const Component> kept,
                                std::span<const grids::Variable> stepped) {
  std::array<std::vector<Scalar>, grids::faces> in_conditions;
  for (const Component& component : typed) {
    for (const int face : faces_of(grid))
      add_used(typed, component.variable.conditions[face].amount, in_conditions[face]);
  }
  std::vector<Scalar> rates;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (!kept[i].owner->is_advanced) continue;
    Scalar rate = in_advanced_fields(kept[i].variable.formula, kept);
    for (const int face : faces_of(grid)) {
      if (kept[i].impositions[face].is_singular) rate = short_of(face, rate, grid);
    }
    for (const int face : faces_of(grid)) {
      for (const Scalar& field : in_conditions[face]) {
        const Scalar response =
            in_advanced_fields(response_on(face, stepped[i].formula, field), kept);
        if (response != 0) rate = rate + on_one_face(face, field, response, grid);
      }
    }
    rates.push_back(rate + hall_drift(kept[i], rate, grid));
  }
  return rates;
}

}  // namespace weft::equations
