// Says where a run's time went.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/timers.hpp"

namespace weft {

inline constexpr std::string_view loop_timer = "time loop";
inline constexpr std::string_view writing_timer = "writing files";

// All time in the loop but compiling, tuning and writing files.
double stepping_seconds(const Timers& timers);

// A header, then the stages that took a noticeable time, each indented under the one it is part of.
std::vector<std::string> timing_table(const Timers& timers);

}  // namespace weft
