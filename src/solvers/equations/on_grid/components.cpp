#include "solvers/equations/on_grid/components.hpp"

namespace weft::equations {

void transform(grids::Variable& variable, const std::function<Scalar(const Scalar&)>& change) {
  variable.formula = change(variable.formula);
  for (grids::Condition& condition : variable.conditions)
    condition = condition.with_each_part(change);
}

std::vector<Component> components_on(std::span<const int> faces,
                                     std::span<const Unknown> unknowns) {
  std::vector<Component> components;
  for (const Unknown& unknown : unknowns) {
    Component component{
        .owner = unknown.owner, .name = unknown.name, .variable = {unknown.field, unknown.formula}};
    for (std::size_t boundary = 0; const int face : faces) {
      component.variable.conditions[face] = unknown.conditions[boundary];
      component.places[face] = unknown.places[boundary++];
    }
    components.push_back(component);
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

}  // namespace weft::equations
