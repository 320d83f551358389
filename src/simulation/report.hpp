// What a run tells its user as it begins and ends.
#pragma once

#include "simulation/time_loop.hpp"

namespace weft {

// All are collective.
void log_description(const CaseFile& file, const Simulation& simulation);
Summary summarise(const Simulation& simulation, const Recorder& recorder, const Ending& ending,
                  double setup_seconds);
void log_ending(const Engine& engine, const Ending& ending, const Summary& summary,
                const OutputFolder& folder, double seconds);

}  // namespace weft
