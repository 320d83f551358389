#include "simulation/stop_signals.hpp"

#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <string_view>
#include <tuple>

namespace weft {
namespace {

// Atomic, because the handler may run on any thread.
std::atomic<bool> stop_requested = false;
bool ignores_hangups = false;

void request_stop(int signal) {
  stop_requested = true;
  // Set-up or a step may take long enough for the key to seem dead.
  constexpr std::string_view answer = "\nStopping; a second Ctrl-C ends the run at once\n";
  if (signal == SIGINT && isatty(STDERR_FILENO) != 0)
    std::ignore = write(STDERR_FILENO, answer.data(), answer.size());
}

}  // namespace

StopSignals::StopSignals() {
  for (std::size_t i = 0; const int signal : stop_requests) {
    struct sigaction action = {};
    action.sa_handler = signal == SIGHUP && ignores_hangups ? SIG_IGN : request_stop;
    action.sa_flags = static_cast<int>(SA_RESTART | (signal == SIGINT ? SA_RESETHAND : 0));
    sigemptyset(&action.sa_mask);
    sigaction(signal, &action, &earlier_[i++]);
  }
}

StopSignals::~StopSignals() {
  for (std::size_t i = 0; const int signal : stop_requests)
    sigaction(signal, &earlier_[i++], nullptr);
  stop_requested = false;
}

bool StopSignals::received() const { return stop_requested; }

void note_whether_hangups_are_ignored() {
  struct sigaction action = {};
  sigaction(SIGHUP, nullptr, &action);
  ignores_hangups = action.sa_handler == SIG_IGN;
}

}  // namespace weft
