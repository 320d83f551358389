// Some libraries take over the signals that stop a run cleanly. This takes them back.
#pragma once

#include <csignal>
#include <map>

#include "base/stop_requests.hpp"

namespace weft {

class KeptSignals {
 public:
  KeptSignals() {
    for (const int signal : stop_requests) sigaction(signal, nullptr, &earlier_[signal]);
    for (const int ignored : {SIGPIPE, SIGXFSZ}) sigaction(ignored, nullptr, &earlier_[ignored]);
  }
  KeptSignals(const KeptSignals&) = delete;
  KeptSignals& operator=(const KeptSignals&) = delete;
  ~KeptSignals() {
    for (const auto& [signal, action] : earlier_) {
      if (action.sa_handler != SIG_DFL) sigaction(signal, &action, nullptr);
    }
  }

 private:
  std::map<int, struct sigaction> earlier_;
};

}  // namespace weft
