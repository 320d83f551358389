// Reads [boundary], in all its forms, into a condition for each component on each face.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "solvers/equations/system/components.hpp"

namespace weft::equations {

// Sets the components' conditions and their places. Returns a line that describes each boundary.
std::vector<std::string> read_conditions(input::Case& input, const grids::Grid& grid,
                                         std::span<const Field> fields,
                                         std::span<Component> components);

}  // namespace weft::equations
