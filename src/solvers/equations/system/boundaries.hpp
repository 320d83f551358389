// What the derivatives in the equations mean for each boundary: which conditions they need, and
// which gradient conditions they can take in themselves.
#pragma once

#include <span>

#include "solvers/equations/system/components.hpp"

namespace weft::equations {

// Refuses a case that lacks a condition. `table` is [boundary].
void require_conditions(const input::Value& table, const grids::Grid& grid,
                        std::span<const Component> components);

// Where it can, moves a gradient condition into the formulas, as the slope that a flux has on the
// face. The boundary point then follows its equation, and the flux through the face is the given
// one.
void make_gradients_natural(const grids::Grid& grid, std::span<Component> components);

}  // namespace weft::equations
