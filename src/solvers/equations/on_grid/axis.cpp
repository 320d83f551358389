#include "solvers/equations/on_grid/axis.hpp"

#include <algorithm>
#include <cmath>

#include "expression/chain_rule.hpp"
#include "expression/rewrite.hpp"
#include "grids/stencils/differences.hpp"
#include "grids/stencils/formula_range.hpp"
#include "solvers/equations/on_grid/carrying.hpp"
#include "solvers/equations/on_grid/grid.hpp"
#include "solvers/equations/on_grid/samples_on_faces.hpp"

namespace weft::equations {
namespace {

using expression::Operation;

constexpr int sharing_points = 5;

class AxisOfSymmetry {
 public:
  AxisOfSymmetry(int face, std::span<const Component> components, const grids::Grid& grid)
      : face_(face), axis_(face / 2), components_(components), grid_(grid) {}

  // Of each first derivative of something that holds a field with a value on the axis.
  [[nodiscard]] Scalar in_conservative_form(const Scalar& formula, const Component& own) const {
    return with_outer_inputs(formula, [&](const Scalar& node) {
      if (!grids::is_central(node) || node.axis() != axis_ || is_of_second_order(node, axis_))
        return node;
      const auto odd = std::ranges::find_if(components_, [&](const Component& other) {
        return other.variable.conditions[face_].is_value == 1 &&
               dependence(node.argument(), other.variable.field) != 0;
      });
      if (odd == components_.end() || is_singular(sensitivity(formula, node))) return node;
      const int n = exponent_for(own, *odd);
      if (n == 0) return node;
      const Scalar radius = distance_from(face_, grid_);
      const Scalar weight = combine(Operation::power, {radius, 1.0 * n});
      return grids::central_difference(axis_, weight * node.argument()) / weight -
             n * node.argument() / radius;
    });
  }

  // Of each derivative of a flux, or each source, that is divided by the radius.
  [[nodiscard]] Scalar with_shares(const Scalar& formula, Operation kind) const {
    return rewrite(formula, [&](const Scalar& node, std::vector<Scalar> arguments) {
      if (node.operation() != kind || node.axis() != axis_)
        return node.is_derivative() ? node : with_arguments(node, std::move(arguments));
      if (!is_singular(sensitivity(formula, node)) ||
          (node.is_derivative() && !vanishes_on(face_, node.argument(), grid_, components_))) {
        return node;
      }
      const Scalar share = grids::difference(axis_, expression::Stencil::from_axis,
                                             {node, face_ % 2 == 1 ? 1.0 : 0.0});
      return node + choose(lies_near(face_, sharing_points, grid_), share, 0);
    });
  }

 private:
  [[nodiscard]] bool is_singular(const Scalar& factor) const {
    return is_singular_on(face_, without_zeros(factor), grid_);
  }

  // The n of ∂f + n f / r in a formula.
  [[nodiscard]] int exponent_in(const Scalar& formula, const Scalar& f) const {
    const Scalar slope = slope_coefficient(formula, axis_, f);
    const Scalar ratio = distance_from(face_, grid_) * sensitivity(formula, f) / slope;
    const double size = size_next_to(face_, ratio, grid_, components_);
    return size < 9 ? static_cast<int>(std::lround(size)) : 0;
  }

  // A stress shows it in the odd field's equation, and a pressure in its own. If the odd field's is
  // in conservative form, the plain derivative is its adjoint.
  [[nodiscard]] int exponent_for(const Component& even, const Component& odd) const {
    const Scalar& formula = odd.variable.formula;
    for (const Component& other : components_) {
      if (other.variable.conditions[face_].is_gradient == 0) continue;
      if (const int n = exponent_in(formula, other.variable.field); n > 0) return n;
    }
    const bool is_conservative =
        std::ranges::any_of(outer_inputs(formula), [&](const Scalar& node) {
          return node.is_derivative_along(axis_) && is_singular(sensitivity(formula, node));
        });
    return is_conservative ? 0 : exponent_in(even.variable.formula, odd.variable.field);
  }

  int face_;
  int axis_;
  std::span<const Component> components_;
  const grids::Grid& grid_;
};

std::vector<AxisOfSymmetry> axes_of(const Component& own, std::span<const Component> components,
                                    const grids::Grid& grid) {
  std::vector<AxisOfSymmetry> axes;
  for (const int face : faces_of(grid)) {
    if (own.impositions[face].is_singular && own.variable.conditions[face].is_gradient != 0)
      axes.emplace_back(face, components, grid);
  }
  return axes;
}

// By l'Hôpital's rule.
Scalar with_limits_on(int face, const Scalar& formula, std::span<const Component> components,
                      const grids::Grid& grid) {
  const int axis = face / 2;
  return with_outer_inputs(formula, [&](const Scalar& input) {
    if (!input.is_derivative()) return input;
    return rewrite(input, [&](const Scalar& node, std::vector<Scalar> arguments) {
      Scalar plain = with_arguments(node, arguments);
      if (node.operation() != Operation::divide || !grids::is_formula(arguments[1]) ||
          !is_singular_on(face, 1 / arguments[1], grid) || !arguments[0].depends_on().fields ||
          !vanishes_on(face, arguments[0], grid, components)) {
        return plain;
      }
      const Scalar slope = grids::difference(axis, expression::Stencil::at_face, {arguments[0]});
      return choose(grids::on_face(face), slope / derivative(axis, arguments[1]), plain);
    });
  });
}

}  // namespace

Scalar sources_at_axes(const Component& own, std::span<const Component> components,
                       const grids::Grid& grid) {
  Scalar formula = own.variable.formula;
  for (const AxisOfSymmetry& axis : axes_of(own, components, grid))
    formula = axis.with_shares(formula, Operation::delta);
  return formula;
}

Scalar derivatives_at_axes(const Component& own, std::span<const Component> components,
                           const grids::Grid& grid) {
  const std::vector<AxisOfSymmetry> axes = axes_of(own, components, grid);
  Scalar formula = own.variable.formula;
  for (const int face : faces_of(grid)) formula = with_limits_on(face, formula, components, grid);
  for (const AxisOfSymmetry& axis : axes) formula = axis.in_conservative_form(formula, own);
  for (const AxisOfSymmetry& axis : axes)
    formula = axis.with_shares(formula, Operation::derivative);
  return formula;
}

}  // namespace weft::equations
