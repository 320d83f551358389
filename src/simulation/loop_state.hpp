// The time loop's own part of a checkpoint, and the search for a checkpoint to restart from.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "base/log.hpp"
#include "formats/hdf5/checkpoint.hpp"
#include "simulation/case/case_changes.hpp"
#include "simulation/folder/output_folder.hpp"
#include "systems/clock.hpp"

namespace weft {

struct LoopState {
  std::string solver;
  CaseState problem;
  std::string changes;  // That restarts have made to it, as a list in JSON; or empty.
  Clock clock;
  std::map<std::string, std::int64_t> iterations;  // Totals since step 0.
  std::map<std::string, std::string> choices;      // The tuner's.
};

// All three are collective.
void save_loop_state(const LoopState& state, CheckpointWriter& checkpoint);
LoopState read_loop_state(const CheckpointReader& checkpoint);
// Passes over damaged ones, with a notice. If none is whole, that is an InputError. Null if
// there is none at all.
std::unique_ptr<CheckpointReader> open_newest_checkpoint(const OutputFolder& folder,
                                                         const Communicator& ranks, const Log& log);

}  // namespace weft
