// The components of a system's fields, and ways to rewrite their formulas.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "expression/condition.hpp"
#include "systems/equations/fields.hpp"

namespace weft::equations {

using expression::Condition;
using expression::Scalar;

struct Unknown {
  const TypedField* owner = nullptr;
  std::string name;  // Such as "u.x".
  Scalar field;      // As Scope::add_field gave it.
  Scalar formula;    // Its rate of change if it is advanced, and else its definition.
  // For each boundary: its condition, and where that was given, be it "free".
  std::vector<Condition> conditions;
  std::vector<std::optional<Place>> places;
  // If it is advanced: its value at time zero, which holds no field, and where that was given. It
  // is empty for one that comes from `initial.from`.
  std::optional<Scalar> initial;
  Place initial_place;
};

// The one that the scalar is, or null.
const Unknown* find_unknown(std::span<const Unknown> unknowns, const Scalar& scalar);

// The components of fields that the scalars hold, each once.
std::vector<Scalar> fields_in(std::span<const Scalar> scalars);

// Gives what to put in place of a node, or nothing to keep it.
using Replacement = std::function<std::optional<Scalar>(const Scalar&)>;

// The result is simplified, and derivatives that no longer hold a field are taken exactly.
Scalar substitute(const Scalar& scalar, const Replacement& replacement);

}  // namespace weft::equations
