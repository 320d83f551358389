// Chooses the size of each time step, and keeps the time free of drift.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "simulation/checks.hpp"

namespace weft {

inline constexpr double unlimited = std::numeric_limits<double>::infinity();

// Steps of one size. Times count from the last change of size, so that rounding does not build up,
// and so that they have the same bits however the steps are grouped into calls.
struct Steps {
  double size = 0;
  std::int64_t count = 0;
  double origin = 0;
  std::int64_t since_origin = 0;
  // Expressions are evaluated between these, so that a step sees only its own side of a switch.
  double earliest = -unlimited;
  double latest = unlimited;
  bool nears_event = false;  // See expression::Events.
  double next_event = unlimited;
  // As many as would be taken if no output, and no stop, came in between.
  std::int64_t planned = 0;

  [[nodiscard]] bool follows_switch() const { return earliest > -unlimited; }
  // Step i, counted from 0, runs from time(i) to time(i + 1).
  [[nodiscard]] double time(std::int64_t i) const {
    return origin + static_cast<double>(since_origin + i) * size;
  }
};

// Where a solver's steps come from.
enum class Stepping : std::uint8_t {
  controlled,  // By the CFL number and the error in time, unless the case fixes it.
  estimated,   // See StepRule::estimated.
  timetabled,  // The case has no step, nor an `end`.
};

// The steps of a solver that knows them all beforehand.
struct Timetable {
  std::int64_t first_step = 0;
  std::vector<double> times;  // From the present one to the last.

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
  // The solver's limits give the step, and `cfl`, which may be unlimited, only lowers it. The
  // solver holds them for many steps, so that it can tile those in time.
  bool estimated = false;
  double share = 1;  // Of the steps that all this would give, to study convergence.
};

// Where a run stands. This is all that step control remembers.
struct Clock {
  std::int64_t step = 0;
  double time = 0;
  double size = 0;  // Of the last step; 0 before the first.
  double largest_size = 0;
  double origin = 0;  // As in Steps.
  std::int64_t since_origin = 0;
};

// The size to aim for next, in a run of that duration. Throws Divergence if it has collapsed.
double wanted_step(const StepRule& rule, const Clock& clock, const StepLimits& limits,
                   double duration);

// Likewise, just after a switch that is `gap` before the next.
double step_after_switch(const StepRule& rule, const Clock& clock, const StepLimits& limits,
                         double duration, double gap);

// The next steps on the way to `target`, a time to land on exactly. None is larger than `wanted`,
// except to let a step that is held back by close output times grow within `limits`.
Steps plan_steps(const StepRule& rule, const Clock& clock, const StepLimits& limits, double wanted,
                 double target);

// The clock after the first `taken` of these steps.
Clock after_steps(const Clock& clock, const Steps& steps, std::int64_t taken, double target);

}  // namespace weft
