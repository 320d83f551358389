// The keys that all solvers share, and what a case asks of the time loop.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "input/case.hpp"
#include "runtime/tuner.hpp"
#include "simulation/schedule.hpp"
#include "simulation/step_control.hpp"

namespace weft {

// Declares [time] but for its scheme, [monitors], [exact], [output] and [tuning].
input::Keys loop_keys();

struct Settings {
  double start = 0;
  double end = unlimited;
  std::int64_t steps = std::numeric_limits<std::int64_t>::max();
  double wall_seconds = unlimited;
  StepRule rule;
  std::optional<Timetable> timetable;  // In place of the rule.
  Schedule monitors;
  Schedule probes;
  Schedule fields;
  Schedule frames;
  Schedule checkpoint;
  TunerOptions tuning;
};

// A timetable is left empty, for the solver to fill.
Settings read_settings(const input::Case& input, Stepping stepping);

// With every output's schedule spelt out, as far as keys can say it.
input::Node with_output_defaults(input::Node resolved, const Settings& settings);

}  // namespace weft
