// The components of a system's fields while it is being read, and ways to rewrite their formulas.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "grids/variable.hpp"
#include "solvers/equations/system/fields.hpp"

namespace weft::equations {

using expression::Scalar;

struct Component {
  const Field* owner = nullptr;
  std::string name;  // Such as "u.x".
  grids::Variable variable;
  // Where the condition on each face was given, be it "free".
  std::array<std::optional<Place>, grids::faces> places;

  // Whether its condition on that face imposes anything.
  [[nodiscard]] bool is_held(int face) const {
    const grids::Condition& condition = variable.conditions[face];
    return condition.is_value != 0 || condition.is_gradient != 0;
  }
};

// Without conditions. They refer to the fields.
std::vector<Component> components_of(std::span<const Field> fields, int dimension);

// The one that the scalar is, or null.
const Component* find_component(std::span<const Component> components, const Scalar& scalar);

// The components of fields that a scalar or a condition holds, each once.
std::vector<Scalar> fields_in(std::span<const Scalar> scalars);
std::vector<Scalar> fields_in(const grids::Condition& condition);

// Gives what to put in place of a node, or nothing to keep it.
using Replacement = std::function<std::optional<Scalar>(const Scalar&)>;

// The result is simplified, and derivatives that no longer hold a field are taken exactly.
Scalar substitute(const Scalar& scalar, const Replacement& replacement);
grids::Condition substitute(const grids::Condition& condition, const Replacement& replacement);

Scalar choose(const Scalar& condition, const Scalar& yes, const Scalar& no);

}  // namespace weft::equations
