#include "solvers/equations/step_errors.hpp"

#include <algorithm>
#include <cmath>

namespace weft::equations {
namespace {

constexpr double rounding = 1e-15;
// Of the pace to come. Steps would otherwise follow a pulse's tail through a hundred decades.
constexpr double negligible_share = 1e-6;
// Of a step's change. A smooth source that peaks within the step strays by less.
constexpr double plainly_overlooked = 0.05;
constexpr double least_slack = 1e-6;  // Of the tolerance.
constexpr double most_slack = 1e-3;
constexpr double growth_within_slack = 1.15;

}  // namespace

double FieldHistory::reference(const StepMeasure& steps, double duration) const {
  return std::max(steps.change,
                  duration * std::max(recent_pace_, negligible_share * foreseen_pace_));
}

// A step of any length errs by a share of its change where a field leaves rest, where its rate
// jumps, and where that is mere rounding. The slack grows for as long as steps fail, so it stays
// tiny at a single jump, and lets a thermostat get on.
StepError FieldHistory::error_of(const StepMeasure& step, double size, double leeway,
                                 const ErrorControl& control, int order) {
  const double change = reference(step, size);
  // The halves have their own share of the error (Richardson).
  double gap = (step.gap - rounding * step.size) / (1 - std::exp2(-order));
  if (size * step.overlooked > plainly_overlooked * change)
    gap = std::max(gap, size * step.overlooked);
  StepError error;
  if (gap > 0) error = {gap / change, gap / (change + leeway * step.roughness)};

  const double tolerance = control.tolerance();
  swing_ = std::max({swing_, step.change, step.gap});
  if (!control.is_unacceptable(error.counted)) {
    slack_ *= control.matters(error.counted) ? 0.1 : 0.9;
    return error;
  }
  slack_ =
      std::clamp(1.5 * slack_, least_slack * tolerance, std::min(most_slack, std::sqrt(tolerance)));
  if (gap <= slack_ * swing_) error.counted = tolerance / std::pow(growth_within_slack, order);
  return error;
}

bool FieldHistory::is_calm(const StepMeasure& steps, double duration, bool evenly) const {
  const double pace = steps.change / duration;
  const double noise = rounding * steps.size / duration + negligible_share * foreseen_pace_;
  const double highest = evenly ? last_pace_ + 0.1 * fastest_pace_ : 2 * fastest_pace_;
  const double lowest = evenly ? last_pace_ - 0.1 * fastest_pace_ : 0;
  return lowest - 10 * noise <= pace && pace <= highest + 10 * noise && std::isfinite(steps.size) &&
         duration * steps.overlooked <= plainly_overlooked * reference(steps, duration);
}

void FieldHistory::accept(const StepMeasure& steps, double duration) {
  // A sliver of a step may change nothing but last bits.
  last_pace_ = std::max(0.0, steps.change - rounding * steps.size) / duration;
  fastest_pace_ = std::max(0.9 * fastest_pace_, last_pace_);
  recent_pace_ = std::max(recent_pace_, last_pace_);
  least_size_ = std::min(least_size_, steps.size);
  swing_ = std::max(swing_, steps.size - least_size_);
}

}  // namespace weft::equations
