// Incompressible flow with spectral elements.
#pragma once

#include "simulation/solver_kind.hpp"

namespace weft {

SolverKind incompressible_solver();

}  // namespace weft
