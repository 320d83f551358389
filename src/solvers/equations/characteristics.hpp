// Finds the systems of conservation laws among the equations, so that their waves can be limited
// apart. Limited one by one, the components of a gas ring under WENO.
#pragma once

#include "solvers/equations/grid_system.hpp"

namespace weft::equations {

// Gives each node of `limited_div` the laws that its flux depends on, and their Jacobian: see
// grids/stencils/face_fluxes.hpp.
void couple_conservation_laws(GridSystem& system);

}  // namespace weft::equations
