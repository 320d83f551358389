// Reads [boundary], in all its forms, into a condition for each unknown on each boundary.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "systems/equations/unknowns.hpp"

namespace weft::equations {

struct Boundary {
  // Of one that lies across an axis, where `normal` and `tangential` name components.
  struct Facing {
    int axis = 0;
    double outward = 1;
  };

  std::string name;
  std::optional<Facing> facing;
};

// Sets the unknowns' conditions and their places. Returns a line that describes each boundary.
std::vector<std::string> read_conditions(input::Case& input, std::span<const Boundary> boundaries,
                                         std::span<const TypedField> fields,
                                         std::span<Unknown> unknowns);

}  // namespace weft::equations
