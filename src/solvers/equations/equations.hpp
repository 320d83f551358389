// Partial differential equations typed in vector notation, by finite differences on a grid.
#pragma once

#include "simulation/solver_kind.hpp"

namespace weft {

SolverKind equations_solver();

}  // namespace weft
