#include "solvers/equations/on_grid/boundaries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/axes.hpp"
#include "expression/limited_flux.hpp"
#include "solvers/equations/on_grid/grid.hpp"

namespace weft::equations {
namespace {

// One condition on each side serves derivatives up to this order.
constexpr int order_per_condition = 2;

// How the equations, and the definitions that they use, differentiate across one face.
class Survey {
 public:
  struct Order {
    int total = 0;
    int unserved = 0;  // Less what the conditions of defined fields serve.
    // A defined field within it, whose condition would serve some.
    const Component* candidate = nullptr;
  };

  Survey(std::span<const Component> components, int face) : components_(components), face_(face) {
    for (const Component& component : components) {
      if (component.owner->is_advanced) visit(component.variable.formula, 0);
    }
  }

  int depth_of(const Component& component) { return depths_[&component]; }

  Order order_of(const Scalar& node) {
    if (!node.depends_on().fields) return {};
    if (const auto known = orders_.find(&node.label()); known != orders_.end()) {
      return known->second;
    }
    Order order;
    if (const Component* component = find_component(components_, node)) {
      if (!component->owner->is_advanced) order = order_of_defined(*component);
    } else if (node.is_derivative_along(face_ / 2)) {
      order = order_of(node.argument());
      ++order.total;
      ++order.unserved;
    } else {
      for (const Scalar& argument : node.arguments()) order = higher(order, order_of(argument));
    }
    return orders_[&node.label()] = order;
  }

 private:
  static Order higher(const Order& a, const Order& b) {
    const auto rank = [](const Order& x) { return std::pair(x.unserved, x.candidate != nullptr); };
    Order order = rank(b) > rank(a) ? b : a;
    order.total = std::max(a.total, b.total);
    return order;
  }

  Order order_of_defined(const Component& component) {
    Order order = order_of(component.variable.formula);
    if (component.places[face_]) {
      order.unserved = std::max(0, order.unserved - order_per_condition);
    } else if (order.unserved > 0 && order.unserved <= order_per_condition) {
      order.candidate = &component;
    }
    return order;
  }

  // `depth` counts the derivatives round the node that are across the face.
  void visit(const Scalar& node, int depth) {
    if (!node.depends_on().fields || !seen_.emplace(&node.label(), depth).second) return;
    if (const Component* component = find_component(components_, node)) {
      depths_[component] = std::max(depths_[component], depth);
      if (!component->owner->is_advanced) visit(component->variable.formula, depth);
    }
    // A limited flux also carries its quantity.
    const int operands = is_limited_flux(node) ? 2 : 1;
    for (int i = 0; const Scalar& argument : node.arguments())
      visit(argument, depth + (i++ < operands && node.is_derivative_along(face_ / 2) ? 1 : 0));
  }

  std::span<const Component> components_;
  int face_;
  std::map<const Component*, int> depths_;
  std::map<const void*, Order> orders_;
  std::set<std::pair<const void*, int>> seen_;
};

[[noreturn]] void refuse_missing(const input::Value& table, const Component& component, int face,
                                 const std::string& reason) {
  const input::Value own = table[face_names[face]];
  throw InputError(
      own ? own.place() : component.owner->right_side.place,
      fmt::format("'{}' has no condition on {}, though {}", component.name, face_names[face],
                  reason),
      fmt::format(R"(under [boundary.{}] or [boundary.default], give {} = {{ value = ... }}, )"
                  R"({{ gradient = ... }} or "free"; or make {} periodic)",
                  face_names[face], component.owner->name, axis_names[face / 2]));
}

void require_on_face(const input::Value& table, const Component& component, int face,
                     Survey& survey) {
  const TypedField& field = *component.owner;
  const char axis = axis_names[face / 2];
  const Survey::Order order = survey.order_of(component.variable.formula);
  const std::string equation = fmt::format("\"{} = {}\"", field.left_side(), field.right_side.text);
  if (!component.places[face]) {
    if (order.total > 0) {
      refuse_missing(table, component, face,
                     fmt::format("{} has a derivative along {}", equation, axis));
    }
    if (survey.depth_of(component) > 0) {
      refuse_missing(table, component, face, fmt::format("it is differentiated along {}", axis));
    }
  }
  if (order.unserved <= order_per_condition || !component.is_held(face)) return;

  const std::string reason = fmt::format("{} is of order {} along {}", equation, order.total, axis);
  if (order.candidate != nullptr) refuse_missing(table, *order.candidate, face, reason);
  throw InputError(
      field.right_side.place,
      fmt::format("{}, so one condition on {} is too few", reason, face_names[face]),
      fmt::format("name the inner term with an equation, such as w = laplacian({}), and give "
                  "that a condition too",
                  field.name));
}

}  // namespace

void require_conditions(const input::Value& table, const grids::Grid& grid,
                        std::span<Component> components) {
  for (const int face : faces_of(grid)) {
    Survey survey(components, face);
    for (Component& component : components) {
      component.depths[face] = survey.depth_of(component);
      if (component.owner->is_advanced) require_on_face(table, component, face, survey);
    }
  }
}

}  // namespace weft::equations
