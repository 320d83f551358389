// Relativistic N-body simulation on a particle mesh, as gevolution does it.
#pragma once

#include "simulation/solver_kind.hpp"

namespace weft {

SolverKind cosmology_solver();

}  // namespace weft
