// The signals that ask a run to stop cleanly.
#pragma once

#include <array>
#include <csignal>

namespace weft {

// From a batch system, the keyboard, a terminal that has closed, and a spent allowance of CPU time.
inline constexpr std::array stop_requests{SIGTERM, SIGUSR1, SIGINT, SIGHUP, SIGXCPU};

}  // namespace weft
