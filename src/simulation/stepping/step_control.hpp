// Chooses the size of each time step, and keeps the time free of drift.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "domains/checks.hpp"
#include "systems/clock.hpp"

namespace weft {

// The steps of a solver that knows them all beforehand.
struct Timetable {
  std::int64_t first_step = 0;
  std::vector<double> times;  // From the present one to the last.
  // Where the run stands, for the progress line, as the time says little: "z 3.2".
  std::function<std::string()> landmark;

  [[nodiscard]] double time(std::int64_t step) const { return times.at(step - first_step); }
  [[nodiscard]] std::int64_t last_step() const { return first_step + std::ssize(times) - 1; }
};

// What a solver's present state allows.
struct StepLimits {
  // The largest sum over axes of speed / node spacing: the CFL number is the step times this.
  double courant_rate = 0;
  double largest_step = unlimited;   // That terms other than convection are stable with.
  std::string cause;                 // What sets that, such as "diffusion".
  double accurate_step = unlimited;  // By the error of the steps so far,
  double time_error = 0;             // whose mean this is.
  // If set, a bound for the steps that begin a multistep scheme, whose error is not known.
  std::function<double()> first_step;
  // If set, the rate that the boundary conditions alone will give a step of this size later.
  std::function<double(double step)> imposed_rate_after;
  double safe_cfl = 1;  // Beyond about this, the scheme is unstable or inaccurate.
  double usual_cfl = 0.4;
  std::optional<Finding> suspect;  // Should the run diverge with a safe step.

  // The rest is from a solver that estimates its step. Its `largest_step` has a margin.
  double stable_step = unlimited;  // For stability alone, with no margin.
  bool are_final = false;          // They will never change.
  std::string warning;
};

// The user's wish: a fixed `step`, or else a `cfl` number.
struct StepRule {
  std::optional<double> step;
  double cfl = 0;  // Zero for the solver's usual one.
  double max_step = unlimited;
  double share = 1;  // Of the steps that all this would give, to study convergence.
};

// These throw Divergence if the step has collapsed.
double unless_collapsed(double size, const Clock& clock, bool races = false);
// The size that a multistep scheme should aim for next, in a run of that duration.
double controlled_step(const StepRule& rule, const Clock& clock, const StepLimits& limits,
                       double duration);
// Likewise, just after a switch that is `gap` before the next.
double step_after_switch(const StepRule& rule, const Clock& clock, const StepLimits& limits,
                         double duration, double gap);

// The next steps on the way to `target`, a time to land on exactly. None is larger than `wanted`,
// except to let a step that is held back by close output times grow within `limits`. There are
// several only if the step `is_steady`.
Steps plan_steps(const StepRule& rule, const Clock& clock, const StepLimits& limits, double wanted,
                 double target, bool is_steady);

// The clock after the first `taken` of these steps.
Clock after_steps(const Clock& clock, const Steps& steps, std::int64_t taken, double target);

}  // namespace weft
