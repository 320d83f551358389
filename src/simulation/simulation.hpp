// A case made ready to step, with all of its mistakes found and nothing written.
#pragma once

#include <memory>

#include "expression/monitors.hpp"
#include "runtime/engine.hpp"
#include "simulation/case_file.hpp"
#include "simulation/exact_errors.hpp"
#include "simulation/frames.hpp"
#include "simulation/loop_state.hpp"
#include "simulation/probes.hpp"
#include "simulation/settings.hpp"
#include "simulation/solver.hpp"

namespace weft {

struct Simulation {
  // Collective. Starts from the checkpoint if there is one, else from [initial]. The case must
  // outlive this object. The tuner's options come from the settings and the checkpoint.
  Simulation(LoadedCase& loaded, Settings wishes, const CheckpointReader* checkpoint,
             const Communicator& ranks, EngineOptions options);

  Settings settings;
  bool restarted;
  LoopState start;
  std::vector<CaseChange> changes;  // Since the checkpoint.
  Engine engine;
  std::unique_ptr<Solver> solver;
  std::unique_ptr<expression::Monitors> monitors;
  Probes probes;
  Frames frames;
  std::unique_ptr<ExactErrors> errors;
};

}  // namespace weft
