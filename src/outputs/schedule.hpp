// When an output is due: by time, by steps or by the wall clock.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "input/keys.hpp"
#include "input/value.hpp"
#include "systems/clock.hpp"

namespace weft {

// Schedules by time and by steps count from the start of the first run and remember nothing, so a
// restart may change them.
struct Schedule {
  enum class Kind : std::uint8_t {
    never,
    at_end,
    by_time,
    by_steps,
    by_minutes,
    thinning,  // Every step at first, and more rarely as the run grows long.
  };
  // What a run's last moment adds. Large files wait for the checkpoint, because a batch system that
  // has asked to stop does not wait long.
  enum class Closing : std::uint8_t { nothing, before_checkpoint, after_checkpoint };

  Kind kind = Kind::at_end;
  double interval = 0;
  bool at_start = false;
  Closing closing = Closing::nothing;
  std::string table;  // Of the case, if it was read from one.

  [[nodiscard]] bool enabled() const { return kind != Kind::never; }
  [[nodiscard]] bool repeats() const { return enabled() && kind != Kind::at_end; }
  // The next step after this one at which it is due, or the largest integer.
  [[nodiscard]] std::int64_t next_step(std::int64_t step) const;
  // The next time after this one at which it is due, or infinity.
  [[nodiscard]] double next_time(double time) const;
  [[nodiscard]] bool due(const Clock& before, const Clock& now, double seconds_since_last) const;
};

input::Keys schedule_keys(const std::string& table, const std::string& help);
// The table may be false, or give an interval in place of the one that `usual` has.
Schedule read_schedule(const input::Value& table, Schedule usual);

inline constexpr double sliver_share = 0.05;  // Of a step.

// The next time to land on: the nearest output time, or `end`. Of two that only a sliver of a step
// separates, the run lands on the later, and both outputs are written there.
double next_landing(std::span<const Schedule> schedules, double time, double step, double end);

}  // namespace weft
