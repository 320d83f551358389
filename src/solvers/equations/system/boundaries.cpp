#include "solvers/equations/system/boundaries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/axes.hpp"
#include "expression/limited_flux.hpp"
#include "solvers/equations/system/grid.hpp"

namespace weft::equations {
namespace {

using expression::Stencil;

// One condition on each side serves derivatives up to this order.
constexpr int order_per_condition = 2;

// What a derivative acts on: for the compact second one, what lies under both of its nodes.
const Scalar& operand_of(const Scalar& derivative) {
  const bool is_second = derivative.label().stencil == Stencil::second;
  return is_second ? derivative.argument().argument() : derivative.argument();
}

// How the equations, and the definitions that they use, differentiate across one face.
class Survey {
 public:
  struct Use {
    bool differentiated = false;  // In any way at all.
    bool as_slope = false;        // By a difference that can take in a given gradient.
    bool as_level = false;        // By `limited_div`, which takes it as level beyond the face.
    bool otherwise = false;       // By any other.
  };

  struct Order {
    int total = 0;
    int unserved = 0;  // Less what the conditions of defined fields serve.
    // A defined field within it, whose condition would serve some.
    const Component* candidate = nullptr;
  };

  Survey(std::span<const Component> components, int face, int accuracy)
      : components_(components), face_(face), accuracy_(accuracy) {
    for (const Component& component : components) {
      if (component.owner->is_advanced) visit(component.variable.formula, false, Within::nothing);
    }
  }

  Use use_of(const Component& component) { return uses_[&component]; }

  Order order_of(const Scalar& node) {
    if (!node.depends_on().fields) return {};
    if (const auto known = orders_.find(&node.label()); known != orders_.end()) {
      return known->second;
    }
    Order order;
    if (const Component* component = find_component(components_, node)) {
      if (!component->owner->is_advanced) order = order_of_defined(*component);
    } else if (is_across(node)) {
      order = order_of(node.argument());
      ++order.total;
      ++order.unserved;
    } else {
      for (const Scalar& argument : node.arguments()) order = higher(order, order_of(argument));
    }
    return orders_[&node.label()] = order;
  }

 private:
  // The innermost derivative round a node, if that is across the face.
  enum class Within : std::uint8_t { nothing, flux, limited_flux, other };

  [[nodiscard]] bool is_across(const Scalar& node) const {
    return node.is_derivative() && node.axis() == face_ / 2;
  }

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

  // `nested` is whether any derivative round the node is across the face.
  void visit(const Scalar& node, bool nested, Within within) {
    if (!node.depends_on().fields || !seen_.emplace(&node.label(), nested, within).second) return;
    if (const Component* component = find_component(components_, node)) {
      visit_field(*component, nested, within);
    } else if (is_across(node)) {
      visit_difference(node, nested);
      if (node.arguments().size() > 1) visit(node.arguments().back(), nested, within);  // The wind.
    } else {
      for (const Scalar& argument : node.arguments()) {
        visit(argument, nested, node.is_derivative() ? Within::nothing : within);
      }
    }
  }

  void visit_field(const Component& component, bool nested, Within within) {
    uses_[&component].differentiated |= nested;
    uses_[&component].as_level |= within == Within::limited_flux;
    uses_[&component].otherwise |= within == Within::other;
    if (component.owner->is_advanced) return;
    visit(component.variable.formula, nested, component.is_held(face_) ? Within::nothing : within);
  }

  void visit_difference(const Scalar& node, bool nested) {
    if (is_limited_flux(node)) {
      for (const Scalar& part : {node.argument(), quantity_of(node)})
        visit(part, true, Within::limited_flux);
      return;
    }
    const Scalar& operand = operand_of(node);
    const Stencil stencil = node.label().stencil;
    const bool is_central = stencil == Stencil::central;
    const bool takes_slope = is_central ? nested : stencil == Stencil::second && accuracy_ == 2;
    const Component* bare = find_component(components_, operand);
    if (bare != nullptr && takes_slope) {
      uses_[bare].differentiated = uses_[bare].as_slope = true;
      if (bare->owner->is_advanced) return;
      visit(bare->variable.formula, true, bare->is_held(face_) ? Within::nothing : Within::other);
      return;
    }
    // A field in a diffusive flux, as T is in the coefficient of k(T) * grad(T), is no obstacle.
    const bool is_held = bare != nullptr && bare->is_held(face_);
    const bool is_flux = is_central && !is_held && order_of(operand).total > 0;
    visit(operand, true, is_flux ? Within::flux : Within::other);
  }

  std::span<const Component> components_;
  int face_;
  int accuracy_;
  std::map<const Component*, Use> uses_;
  std::map<const void*, Order> orders_;
  std::set<std::tuple<const void*, bool, Within>> seen_;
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
  const Field& field = *component.owner;
  const char axis = axis_names[face / 2];
  const Survey::Order order = survey.order_of(component.variable.formula);
  const std::string equation = fmt::format("\"{} = {}\"", field.left_side(), field.right_side.text);
  if (!component.places[face]) {
    if (order.total > 0) {
      refuse_missing(table, component, face,
                     fmt::format("{} has a derivative along {}", equation, axis));
    }
    if (survey.use_of(component).differentiated) {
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

bool can_be_natural(const Component& component, int face, Survey& survey) {
  const grids::Condition& condition = component.variable.conditions[face];
  if (condition.is_gradient == 0 || !fields_in(condition).empty()) return false;
  const Survey::Use use = survey.use_of(component);
  if (use.as_level) return !use.otherwise && condition.amount == 0;
  if (use.as_slope || use.otherwise) return !use.otherwise;
  return !use.differentiated && component.owner->is_advanced &&
         survey.order_of(component.variable.formula).total > 0;
}

struct Slope {
  Scalar field;
  int face;
  Scalar where;
  Scalar value;  // Along the axis, not the normal.
};

std::optional<Scalar> with_slopes(const Scalar& node, std::span<const Slope> slopes,
                                  const grids::Grid& grid) {
  if (!node.is_derivative() || !operand_of(node).is_field()) return std::nullopt;
  const Stencil stencil = node.label().stencil;
  if (stencil != Stencil::central && stencil != Stencil::second) return std::nullopt;

  Scalar result = node;
  for (const auto& [field, face, where, value] : slopes) {
    if (face / 2 != node.axis() || field != operand_of(node)) continue;
    if (stencil == Stencil::central) {
      result = choose(where, value, result);
    } else if (grid.accuracy == 2) {
      // The difference through a mirrored ghost point: at a boundary, upwinding takes two points.
      const double weight = (face % 2 == 0 ? 2 : -2) / grid.axes[node.axis()].spacing;
      result = choose(where, weight * (upwind_derivative(node.axis(), field, 1) - value), result);
    }
  }
  return result;
}

}  // namespace

void require_conditions(const input::Value& table, const grids::Grid& grid,
                        std::span<const Component> components) {
  for (const int face : faces_of(grid)) {
    Survey survey(components, face, grid.accuracy);
    for (const Component& component : components) {
      if (component.owner->is_advanced) require_on_face(table, component, face, survey);
    }
  }
}

void make_gradients_natural(const grids::Grid& grid, std::span<Component> components) {
  std::vector<Slope> slopes;
  for (const int face : faces_of(grid)) {
    Survey survey(components, face, grid.accuracy);
    for (Component& component : components) {
      if (!can_be_natural(component, face, survey)) continue;
      grids::Condition& condition = component.variable.conditions[face];
      slopes.push_back({component.variable.field, face,
                        grids::on_face(face) * condition.is_gradient,
                        face % 2 == 0 ? -condition.amount : condition.amount});
      condition.is_gradient = 0;
      if (condition.is_value == 0) condition.amount = 0;
    }
  }
  for (Component& component : components) {
    Scalar& formula = component.variable.formula;
    formula =
        substitute(formula, [&](const Scalar& node) { return with_slopes(node, slopes, grid); });
  }
}

}  // namespace weft::equations
