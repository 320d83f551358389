// Keeps equations conservative and stable at an axis of symmetry, or at the centre of a ball.
//
// Totals and energies there weigh each point by rⁿ, so the axis has no mass of its own. An even
// field is extrapolated to it, and whatever would flow into it goes to the points that it is
// extrapolated from, in the same shares. Waves then keep their energy, if ∂u + n u / r is taken as
// ∂(rⁿ u) / rⁿ.
#pragma once

#include <span>

#include "solvers/equations/on_grid/components.hpp"

namespace weft::equations {

// Each gives the component's formula in that form. The first must come before sources are spread.
Scalar sources_at_axes(const Component& own, std::span<const Component> components,
                       const grids::Grid& grid);
// It also takes the limit of an odd field over the radius, within a derivative.
Scalar derivatives_at_axes(const Component& own, std::span<const Component> components,
                           const grids::Grid& grid);

}  // namespace weft::equations
