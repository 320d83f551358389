// A case's equations with their conditions and initial values, read and checked. It knows of no
// grid and no mesh: only the names of the boundaries.
#pragma once

#include "systems/equations/conditions.hpp"

namespace weft::equations {

// `equations`, [initial] and [boundary].
input::Keys system_keys();

struct System {
  // Adds the boundaries and the fields to the case's scope, which must know the dimension.
  System(input::Case& input, std::span<const Boundary> boundaries);
  System(const System&) = delete;
  System& operator=(const System&) = delete;

  std::vector<TypedField> fields;  // In the order of their equations.
  // First the advanced ones, whose conditions hold no defined field, and each of which may use the
  // new boundary values of those before it. Then the defined, each after those that it uses.
  std::vector<Unknown> unknowns;
  std::vector<std::string> descriptions;  // A line for each boundary.
};

}  // namespace weft::equations
