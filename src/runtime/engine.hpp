// What every part of a run shares: its ranks, device, tuner, log and timers.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "base/timers.hpp"
#include "ranks/communicator.hpp"
#include "runtime/device.hpp"
#include "runtime/tuner.hpp"

namespace weft {

class TotalsBoard;

struct EngineOptions {
  std::string device;  // Empty for the best there is.
  int threads = 1;
  std::string transport;  // Empty to measure.
  TunerOptions tuning;
  Log log = silent_log();
};

// Collective to construct. Time spent waiting for the compiler appears in the timers as
// "compiling", and time spent trying variants as "tuning".
struct Engine {
  Engine(const Communicator& communicator, EngineOptions options);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  Communicator ranks;
  Log log;
  Timers timers;
  std::unique_ptr<Device> device;
  std::shared_ptr<TotalsBoard> totals;  // Made for the first Totals.
  Tuner tuner;
  std::string pinned_transport;
  std::set<std::string> transports_used;
  // For `weft check --fill-cache`. Each asks for kernels that only a restart or a later step needs.
  std::vector<std::function<void()>> later_kernels;
};

}  // namespace weft
