#include "solvers/equations/on_grid/carrying.hpp"

#include <algorithm>

#include "expression/chain_rule.hpp"
#include "expression/limited_flux.hpp"
#include "expression/rewrite.hpp"
#include "grids/stencils/differences.hpp"

namespace weft::equations {
namespace {

bool is_second_along(const Scalar& node, int axis) {
  const auto is_along = [&](const Scalar& part) { return part.is_derivative_along(axis); };
  return is_along(node) && any_node(node.argument(), is_along);
}

bool has_wind(const Scalar& node) {
  return node.is_derivative() && grids::differenced(node) < node.arguments().size();
}

// Whether the component's equation upwinds another field.
bool upwinds(const Component& component, const Scalar& field) {
  return std::ranges::any_of(outer_inputs(component.variable.formula), [&](const Scalar& node) {
    return has_wind(node) && !is_limited_flux(node) && dependence(node.argument(), field) != 0 &&
           dependence(node.argument(), component.variable.field) == 0;
  });
}

Scalar with_wind(const Scalar& node, const Component& own, std::span<const Component> components) {
  const Scalar factor = dependence(own.variable.formula, node);
  if (std::ranges::any_of(outer_inputs(factor), has_wind)) return node;

  const Scalar& carried = is_limited_flux(node) ? quantity_of(node) : node.argument();
  const Scalar share = dependence(carried, own.variable.field);
  // Two fields that drive each other make waves that run both ways.
  const auto drives_back = [&](const Component& other) {
    return dependence(carried, other.variable.field) != 0 && upwinds(other, own.variable.field);
  };
  if (share == 0 && !is_limited_flux(node) && std::ranges::any_of(components, drives_back))
    return grids::central_difference(node.axis(), carried);

  std::vector<Scalar> arguments = node.arguments();
  arguments.back() = share == 0 ? -factor : -factor * share;
  return Scalar(node.label(), std::move(arguments));
}

}  // namespace

int order_along(const Scalar& formula, int axis) {
  int order = 0;
  for (const Scalar& node : outer_inputs(formula)) {
    if (node.is_derivative())
      order = std::max(order, order_along(node.argument(), axis) + (node.axis() == axis ? 1 : 0));
  }
  return order;
}

bool is_of_second_order(const Scalar& formula, int axis) {
  return any_node(formula, [&](const Scalar& node) { return is_second_along(node, axis); });
}

bool is_upwinded(const Scalar& formula, int axis) {
  return any_node(formula,
                  [&](const Scalar& node) { return has_wind(node) && node.axis() == axis; });
}

Scalar slope_coefficient(const Scalar& formula, int axis, const Scalar& field) {
  Scalar sum;
  for (const Scalar& node : outer_inputs(formula)) {
    if (node.is_derivative_along(axis) && !is_second_along(node, axis))
      sum = sum + dependence(formula, node) * dependence(node.argument(), field);
  }
  return without_zeros(sum);
}

void follow_the_winds(std::span<Component> components) {
  const std::vector<Component> as_written(components.begin(), components.end());
  for (Component& own : components) {
    if (!own.owner->is_advanced) continue;
    own.variable.formula = with_outer_inputs(own.variable.formula, [&](const Scalar& node) {
      return has_wind(node) ? with_wind(node, own, as_written) : node;
    });
  }
}

}  // namespace weft::equations
