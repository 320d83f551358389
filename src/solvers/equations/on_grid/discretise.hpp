// Gives the equations their stencils, and takes into them the conditions that act through fluxes.
#pragma once

#include <span>

#include "grids/stencils/medium.hpp"
#include "solvers/equations/on_grid/components.hpp"

namespace weft::equations {

struct Discretised {
  // For each component, its formula, and the conditions that are left to be set at the boundary
  // points.
  std::vector<grids::Variable> variables;
  std::vector<grids::Medium> media;
};

// The components have their definitions and their impositions.
Discretised discretise(const grids::Grid& grid, std::span<const Component> components);

}  // namespace weft::equations
