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
// Of a step's change. An error above this is not that of a smooth solution.
constexpr double ragged_error = 0.05;
constexpr double growth_within_slack = 1.15;

}  // namespace

double FieldHistory::reference(const StepMeasure& steps, double duration) const {
  return std::max(steps.change,
                  duration * std::max(recent_pace_, negligible_share * foreseen_pace_));
}

StepError FieldHistory::error_of(const StepMeasure& step, double size, double leeway,
                                 const ErrorControl& control, int order) {
  const double change = reference(step, size);
  // The halves have their own share of the error (Richardson).
  double gap = (step.gap - rounding * (step.size + size * step.noise)) / (1 - std::exp2(-order));
  if (size * step.overlooked > plainly_overlooked * change)
    gap = std::max(gap, size * step.overlooked);
  // Whole and halves may agree about a jump, since neither knows when it came.
  gap = std::max(gap, size * step.switched / 2);
  // A field that chatters from the start will never show a swing of its own.
  swing_ = std::max({swing_, step.change, (swing_ == 0 ? 10 : 1) * gap});

  const StepError error = gap > 0 ? StepError{gap / change, gap / (change + leeway)} : StepError{};
  const bool is_ragged = gap > ragged_error * step.change || step.switched > 0;
  return {error.whole, with_slack(error.counted, gap, size, is_ragged, control, order)};
}

// A step of any length errs by a share of its change where a field leaves rest, where its rate
// jumps, and where that is mere rounding. The slack grows for as long as steps fail, so it stays
// tiny at a single jump, and lets a thermostat get on.
double FieldHistory::with_slack(double error, double gap, double size, bool is_ragged,
                                const ErrorControl& control, int order) {
  const double tolerance = control.tolerance();
  const double most = std::min(most_slack, std::sqrt(tolerance));
  const double lets_grow = tolerance / std::pow(growth_within_slack, order);
  const bool is_within = gap <= slack_ * swing_;
  if (is_ragged ? control.is_too_large(2 * error) : control.is_unacceptable(error) && !is_within) {
    ragged_size_ = size;
    slack_ = std::clamp(1.5 * slack_, least_slack * tolerance, most);
    return is_within ? std::min(error, lets_grow) : error;
  }
  slack_ *= !is_ragged && control.matters(error) ? 0.5 : 0.98;
  if (size > 16 * ragged_size_) slack_ = 0;
  if (control.is_unacceptable(error)) return tolerance;
  // Amid chatter, a step without error is luck.
  return slack_ > most / 10 ? std::max(error, lets_grow) : error;
}

bool FieldHistory::is_calm(const StepMeasure& steps, double duration, bool evenly) const {
  const double pace = steps.change / duration;
  const double noise = rounding * steps.size / duration + negligible_share * foreseen_pace_;
  const double highest = evenly ? last_pace_ + 0.1 * fastest_pace_ : 2 * fastest_pace_;
  const double lowest = evenly ? last_pace_ - 0.1 * fastest_pace_ : 0;
  return lowest - 10 * noise <= pace && pace <= highest + 10 * noise && std::isfinite(steps.size) &&
         duration * steps.overlooked <= plainly_overlooked * reference(steps, duration);
}

// In the time that the field takes, at that pace, to swing or to vanish.
void FieldHistory::pass(double duration) {
  if (recent_pace_ > 0) recent_pace_ /= 1 + duration * recent_pace_ / std::min(size_, swing_);
}

void FieldHistory::accept(const StepMeasure& steps, double duration) {
  // A sliver of a step may change nothing but last bits.
  last_pace_ = std::max(0.0, steps.change - rounding * steps.size) / duration;
  fastest_pace_ = std::max(0.9 * fastest_pace_, last_pace_);
  recent_pace_ = std::max(recent_pace_, last_pace_);
  size_ = steps.size;
  least_size_ = std::min(least_size_, steps.size);
  swing_ = std::max(swing_, steps.size - least_size_);
}

}  // namespace weft::equations
