// Turns a solver's estimates of its error in time into the step that meets the tolerance.
#pragma once

#include "domains/checks.hpp"
#include "formats/hdf5/checkpoint.hpp"
#include "input/keys.hpp"
#include "input/value.hpp"
#include "simulation/stepping/step_control.hpp"

namespace weft {

input::Key tolerance_key();

// An error is that of one step, over the change that the step makes.
class ErrorControl {
 public:
  struct Scheme {
    int order = 1;
    int steps_between_estimates = 1;  // While the error is well within the tolerance.
    bool only_watches = false;        // Unless the case gives a tolerance.
    bool checks_first_step = false;   // Even if the step is fixed.
    double tolerance = 0;             // By default. Zero for the usual one of its order.
    bool is_one_step = false;         // A short step then does not hold back the next.
  };
  // `time` is the case's table.
  ErrorControl(const input::Value& time, Scheme scheme);

  // Whether a step needs an estimate. One that is `eventful` may be unlike those before.
  [[nodiscard]] bool is_due(double step, bool is_eventful) const;
  // Whether an error is large enough to be worth a closer look.
  [[nodiscard]] bool matters(double error) const { return error > tolerance_ / 5; }
  [[nodiscard]] bool is_too_large(double error) const { return error > tolerance_; }
  [[nodiscard]] bool is_unacceptable(double error) const;
  [[nodiscard]] double tolerance() const { return tolerance_; }
  [[nodiscard]] double rejections() const { return state_.rejections; }
  // Each step ends in one of these two. An error that is not `conclusive` lets the step grow no
  // further than earlier ones have.
  bool accepts(double step, double error, bool is_conclusive = true);
  void pass(double step);
  // The two halves of `accepts`, for a solver that excuses some of the error that it reports.
  bool allows(double step, double error, bool is_conclusive = true);
  void record(double step, double error);
  void count_rejections(double steps) { state_.rejections += steps; }
  // For when the earlier steps are no longer a guide.
  void start_anew() { state_.accurate_step = unlimited; }

  void report(StepLimits& limits) const;
  void report(Checks& checks) const;
  void save(CheckpointWriter& checkpoint) const;
  void restore(const CheckpointReader& checkpoint);

 private:
  struct State {
    double accurate_step = unlimited;
    double steps_passed = 0;  // These two are since the last estimate.
    double time_passed = 0;
    double duration = 0;  // That estimates stand for.
    double integral = 0;  // Of the error over that.
    double rejections = 0;
  };

  Scheme scheme_;
  double tolerance_;
  bool controls_;
  State state_;
};

}  // namespace weft
