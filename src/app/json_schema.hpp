// The declared keys as a JSON Schema, with which an editor completes and checks a case.
#pragma once

#include <span>
#include <string>

#include "simulation/solver_kind.hpp"

namespace weft {

// Draft 7. It accepts every case that weft does, but cannot look into expressions.
std::string json_schema(std::span<const SolverKind> solvers);

}  // namespace weft
