// What a run tells its user as it begins and ends.
#pragma once

#include "simulation/time_loop.hpp"

namespace weft {

// Passes each line on, and keeps the text of each warning.
Log collecting_warnings(Log log, std::vector<std::string>& warnings);

// These are collective.
void log_description(const CaseFile& file, const Simulation& simulation);
Summary summarise(Simulation& simulation, const Recorder& recorder, const Ending& ending,
                  double setup_seconds, std::vector<std::string> warnings);
void log_ending(const Engine& engine, const Ending& ending, const Summary& summary,
                const OutputFolder& folder, double seconds);

}  // namespace weft
