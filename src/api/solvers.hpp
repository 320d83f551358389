// The solvers that a case may name.
#pragma once

#include <vector>

#include "simulation/solver_kind.hpp"

namespace weft {

std::vector<SolverKind> all_solvers();

}  // namespace weft
