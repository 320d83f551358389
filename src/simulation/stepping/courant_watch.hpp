// Follows the CFL number through a run, to explain a divergence and to see one coming.
#pragma once

#include <cstdint>
#include <string>

#include "simulation/stepping/step_control.hpp"

namespace weft {

class CourantWatch {
 public:
  void record(std::int64_t step, double cfl, double safe_cfl);

  [[nodiscard]] double last() const { return last_.cfl; }
  // Fields grow for several steps before they overflow, and are by then not worth a checkpoint.
  [[nodiscard]] bool is_running_away() const;
  // The lines that follow the message of a divergence: its likely cause, and the fix.
  [[nodiscard]] std::string diagnosis(const StepRule& rule, const StepLimits& limits) const;

 private:
  struct Sample {
    std::int64_t step = -1;
    double cfl = 0;
  };

  Sample last_;
  double previous_cfl_ = 0;
  double safe_cfl_ = 1;
  Sample calm_;  // The first, or the last that was about as large as the one before it.
};

}  // namespace weft
