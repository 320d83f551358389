// Tells how a formula behaves on a face or a plane, whatever the solution, by trying it with
// arbitrary fields.
#pragma once

#include <span>

#include "solvers/equations/on_grid/components.hpp"

namespace weft::equations {

// As 1 / x is on x = 0.
bool is_singular_on(int face, const Scalar& formula, const grids::Grid& grid);

// The index of such a plane of points within the grid, where rounding may hide the zero.
std::optional<int> singular_plane(int axis, const Scalar& formula, const grids::Grid& grid);

// The rest take the components at the values that they are given on the face.
Scalar with_given_values(int face, const Scalar& formula, std::span<const Component> components);
// One point from the face.
double size_next_to(int face, const Scalar& formula, const grids::Grid& grid,
                    std::span<const Component> components);
// As a wind does at a wall.
bool vanishes_on(int face, const Scalar& formula, const grids::Grid& grid,
                 std::span<const Component> components);

}  // namespace weft::equations
