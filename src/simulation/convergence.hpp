// Reruns a case finer in time and in space, and tells how far its monitors move.
#pragma once

#include "simulation/run.hpp"

namespace weft {

// Collective. It writes no files. Throws Divergence if any of the runs diverges.
void study_convergence(const CaseFile& file, std::span<const SolverKind> solvers,
                       const EngineOptions& engine, const Communicator& ranks);

}  // namespace weft
