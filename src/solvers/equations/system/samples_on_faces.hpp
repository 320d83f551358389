// Tells how a formula behaves on a face, whatever the solution, by trying it with arbitrary fields.
#pragma once

#include <span>

#include "solvers/equations/system/components.hpp"

namespace weft::equations {

// As 1 / x is on x = 0.
bool is_singular_on(int face, const Scalar& formula, const grids::Grid& grid);

// With the values that the components are given there, as a wind does at a wall.
bool vanishes_on(int face, const Scalar& formula, const grids::Grid& grid,
                 std::span<const Component> components);

}  // namespace weft::equations
