// Compressible flow with discontinuous spectral elements.
#pragma once

#include "simulation/solver_kind.hpp"

namespace weft {

SolverKind compressible_solver();

}  // namespace weft
