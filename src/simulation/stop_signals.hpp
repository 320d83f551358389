// Turns signals into a request to stop after the present step.
#pragma once

#include <array>
#include <csignal>

#include "base/stop_requests.hpp"

namespace weft {

// Catches the signals while it lives. A second SIGINT ends the process at once; the others may
// repeat, because a batch system and mpirun can each deliver the same request.
//
// One made within another's life takes the signals back from libraries that have started since, and
// knows what the other has received.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  // On this rank.
  [[nodiscard]] bool received() const;

 private:
  std::array<struct sigaction, stop_requests.size()> earlier_{};
};

// A run under `nohup` is to outlive its terminal. This must be called before any library can have
// put a handler of its own in the place of that wish.
void note_whether_hangups_are_ignored();

}  // namespace weft
