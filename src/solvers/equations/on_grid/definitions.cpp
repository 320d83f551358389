#include "solvers/equations/on_grid/definitions.hpp"

#include <algorithm>
#include <map>

#include "expression/rewrite.hpp"
#include "solvers/equations/on_grid/carrying.hpp"
#include "solvers/equations/on_grid/grid.hpp"
#include "solvers/equations/on_grid/samples_on_faces.hpp"

namespace weft::equations {
namespace {

bool needs_array(const Component& component) {
  return component.owner->is_advanced ||
         std::ranges::any_of(component.variable.conditions, [](const grids::Condition& condition) {
           return condition.is_gradient != 0 || condition.is_flux != 0;
         });
}

class Expansion {
 public:
  Expansion(const grids::Grid& grid, std::span<const Component> components)
      : grid_(grid), components_(components) {}

  Scalar of(const Scalar& formula) {
    return without_zeros(with_leaves(formula, [&](const Scalar& leaf) {
      const Component* component = find_component(components_, leaf);
      return component == nullptr || needs_array(*component) ? leaf : of_defined(*component);
    }));
  }

 private:
  Scalar of_defined(const Component& component) {
    if (const auto known = known_.find(&component); known != known_.end()) return known->second;
    const Scalar plain = of(component.variable.formula);
    Scalar& value = known_[&component] = plain;  // Its conditions may use it.
    for (const int face : faces_of(grid_)) {
      const grids::Condition& condition = component.variable.conditions[face];
      if (condition.is_value == 0) continue;
      const bool is_weak = is_flux(component, plain, face) && !is_singular_on(face, plain, grid_);
      value = choose(is_weak ? given_on(face) : grids::on_face(face),
                     choose(of(condition.is_value), of(condition.amount), value), value);
    }
    return value;
  }

  // A value is a flux's, unless a compact second derivative needs it at the point itself. So does
  // the outermost of three first ones, if its field's own value overwrites what the flux would add.
  [[nodiscard]] bool is_flux(const Component& component, const Scalar& formula, int face) const {
    const auto is_set = [&](const Scalar& node) {
      const Component* used = find_component(components_, node);
      return used != nullptr && used->variable.conditions[face].is_value == 1;
    };
    const int order = order_along(formula, face / 2);
    if (component.depths[face] >= 2) return component.depths[face] == 2 && order == 1;
    return order < 2 || !any_node(formula, is_set);
  }

  const grids::Grid& grid_;
  std::span<const Component> components_;
  std::map<const Component*, Scalar> known_;
};

}  // namespace

std::vector<Component> with_definitions(const grids::Grid& grid,
                                        std::span<const Component> components) {
  Expansion expansion(grid, components);
  std::vector<Component> kept;
  std::ranges::copy_if(components, std::back_inserter(kept), needs_array);
  for (Component& component : kept)
    transform(component.variable, [&](const Scalar& formula) { return expansion.of(formula); });
  return kept;
}

}  // namespace weft::equations
