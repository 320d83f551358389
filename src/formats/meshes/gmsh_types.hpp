// Gmsh's types of element, and the order in which it lists their nodes.
#pragma once

#include <optional>

#include "mesh/shapes.hpp"

namespace weft {

// Of a pyramid it lists only the corners.
std::optional<CellType> gmsh_type(int number);

}  // namespace weft
