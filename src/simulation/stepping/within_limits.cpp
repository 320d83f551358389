#include "simulation/stepping/within_limits.hpp"

#include <cmath>
#include <numbers>

namespace weft {
namespace {

// Steps look this far ahead for events, which leaves room to spread a landing.
constexpr double steps_ahead = 12;

}  // namespace

StepsWithinLimits::StepsWithinLimits(const Stepped& stepped)
    : options_(stepped.options), solver_(stepped.solver), engine_(stepped.engine) {
  const input::Value time = stepped.input["time"];
  if (!time["end"] && !time["steps"]) time.refuse("has no end", "add `end`, `steps` or both");
}

Standing StepsWithinLimits::take_stock(const Moment& moment, bool is_checkpoint_due) {
  if (limits_are_due(moment.now, is_checkpoint_due)) measure_limits(moment);
  warn_of_wave(moment.now);
  return {.cfl = courant_.last(), .is_sound = !courant_.is_running_away()};
}

Clock StepsWithinLimits::advance(const Moment& moment, const Halts& halts) {
  for (Clock clock = moment.now;; measure_limits(moment)) {
    if (has_switch_at(clock)) {
      limits_ = solver_.step_limits(clock.time + margin_at(clock.time, clock.size));
      clock.largest_size = 0;
    }
    auto [steps, target] = plan(clock, halts.schedules);
    steps.count = std::min(steps.count, halts.allowed(steps));
    if (limits_step_ == clock.step)
      courant_.record(clock.step, steps.size * limits_.courant_rate, limits_.safe_cfl);
    const std::int64_t taken = solver_.advance(steps);
    if (taken > 0) return after_steps(clock, steps, taken, target);
  }
}

auto StepsWithinLimits::plan(const Clock& clock, std::span<const Schedule> schedules) const
    -> Plan {
  const double start = clock.time + margin_at(clock.time, clock.size);
  const bool follows_switch = has_switch_at(clock);
  const auto [limits, wanted, batch, sliver] = wish(clock, start, follows_switch);

  double target = next_landing(schedules, clock.time, wanted, options_.end);
  const double horizon = start + (steps_ahead + static_cast<double>(batch)) * wanted;
  const double next_switch = events_.next_switch(start, horizon);
  if (next_switch + margin_at(next_switch, wanted) / 2 < target) target = next_switch;
  const double next_mark =
      sliver < unlimited ? events_.next_event(start + sliver, horizon) : unlimited;
  if (!rule_.step && next_mark + sliver < target) target = next_mark - margin_at(next_mark, wanted);

  Steps steps = plan_steps(rule_, clock, limits, wanted, target, rule_.step || batch > 0);
  if (follows_switch) steps.earliest = start;
  if (next_switch < unlimited) steps.latest = next_switch - margin_at(next_switch, wanted);
  steps.nears_event = follows_switch || next_mark < unlimited;
  steps.next_event = next_mark;
  steps.planned = steps.count = std::min(steps.count, longest_batch);
  return {steps, target};
}

bool StepsWithinLimits::has_switch_at(const Clock& clock) const {
  const double margin = margin_at(clock.time, clock.size);
  return events_.next_switch(clock.time - margin, clock.time + margin) < unlimited;
}

bool StepsWithinLimits::limits_are_due(const Clock& clock, bool is_checkpoint_due) const {
  return !rule_.step || clock.step >= limits_step_ + steps_between_limits || is_checkpoint_due;
}

void StepsWithinLimits::measure_limits(const Moment& moment) {
  const auto timed = engine_.timers.scope("step control");
  const Clock& clock = moment.now;
  limits_ = solver_.step_limits(clock.time);
  limits_step_ = clock.step;
  if (!std::isfinite(limits_.courant_rate)) throw Divergence("the speed is no longer finite");
  if (clock.step > moment.before.step)
    courant_.record(clock.step, clock.size * limits_.courant_rate, limits_.safe_cfl);
}

void StepsWithinLimits::warn_of_wave(const Clock& clock) {
  if (!rule_.step || warned_of_wave_) return;
  const double frequency = events_.frequency(clock.time - clock.size / 2);
  warned_of_wave_ = clock.size * frequency > std::numbers::pi;
  if (!warned_of_wave_) return;
  engine_.log(fmt::format(
      "warning: time.step is too long for a wave in the case whose period is {:.3g}; lower it, "
      "or leave it out to have it chosen",
      2 * std::numbers::pi / frequency));
}

}  // namespace weft
