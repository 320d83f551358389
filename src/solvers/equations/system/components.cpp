#include "solvers/equations/system/components.hpp"

#include "expression/rewrite.hpp"

namespace weft::equations {

void transform(grids::Variable& variable, const std::function<Scalar(const Scalar&)>& change) {
  variable.formula = change(variable.formula);
  for (grids::Condition& condition : variable.conditions) {
    condition = {change(condition.is_value), change(condition.is_gradient),
                 change(condition.amount), change(condition.is_flux)};
  }
}

std::vector<Component> components_of(std::span<const Field> fields, int dimension) {
  std::vector<Component> components;
  for (const Field& field : fields) {
    for (int i = 0; i < std::ssize(field.value.components); ++i) {
      components.push_back({.owner = &field,
                            .name = name_of_component(field, i, dimension),
                            .variable = {field.value.components[i], field.formula.components[i]}});
    }
  }
  return components;
}

const Component* find_component(std::span<const Component> components, const Scalar& scalar) {
  if (!scalar.is_field()) return nullptr;
  for (const Component& component : components) {
    if (component.variable.field.label() == scalar.label()) return &component;
  }
  return nullptr;
}

std::vector<Scalar> fields_in(std::span<const Scalar> scalars) {
  std::vector<Scalar> fields = expression::nodes_of(scalars);
  std::erase_if(fields, [](const Scalar& node) { return !node.is_field(); });
  return fields;
}

std::vector<Scalar> fields_in(const grids::Condition& condition) {
  return fields_in(condition.parts());
}

Scalar substitute(const Scalar& scalar, const Replacement& replacement) {
  return expression::rewrite(scalar, [&](const Scalar& node, std::vector<Scalar> arguments) {
    if (const auto result = replacement(node)) return *result;
    if (node.is_derivative() && node.label().stencil < expression::Stencil::diffusion &&
        !arguments.front().depends_on().fields) {
      Scalar exact = derivative(node.axis(), arguments.front());
      if (!exact.is_derivative()) return exact;
    }
    return with_arguments(node, std::move(arguments));
  });
}

grids::Condition substitute(const grids::Condition& condition, const Replacement& replacement) {
  return {substitute(condition.is_value, replacement),
          substitute(condition.is_gradient, replacement), substitute(condition.amount, replacement),
          substitute(condition.is_flux, replacement)};
}

}  // namespace weft::equations
