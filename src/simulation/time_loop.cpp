#include "simulation/time_loop.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/errors.hpp"
#include "simulation/estimated_step.hpp"
#include "simulation/timing.hpp"

namespace weft {
namespace {

// Of the wall-time limit, kept for the last checkpoint.
constexpr double wall_reserve = 0.03;
// Steps look this far ahead for events, which leaves room to spread a landing.
constexpr double steps_ahead = 12;
// A solver that tiles in time is offered so many at once, and the look ahead starts beyond them.
constexpr std::int64_t longest_batch = 128;

// A switch that lies this near to a time is taken to lie on it.
double margin_at(double time, double step) { return 1e-13 * std::max(time, step) + 1e-300; }

}  // namespace

TimeLoop::TimeLoop(Simulation& simulation, Recorder* recorder, const Stopwatch& wall,
                   const Log& status)
    : settings_(simulation.settings),
      engine_(simulation.engine),
      solver_(*simulation.solver),
      recorder_(recorder),
      wall_(wall),
      progress_(settings_, engine_.log, status),
      moment_{.before = simulation.start.clock, .now = simulation.start.clock} {}

void TimeLoop::run_until(std::int64_t step) {
  const auto timed = engine_.timers.scope(loop_timer);
  try {
    while (!ending_ && (moment_.now.step < step || is_finished())) {
      take_stock();
      if (moment_.is_last()) {
        ending_ = ended_cleanly();
        return;
      }
      if (settings_.timetable) {
        follow(*settings_.timetable);
      } else {
        while (!advance(step)) continue;
      }
      call_back();
    }
  } catch (const Divergence& divergence) {
    ending_ = diverged(divergence);
  }
}

void TimeLoop::call_every(std::int64_t steps, std::function<void()> callback) {
  callbacks_.push_back(
      {{Schedule::Kind::by_steps, static_cast<double>(steps)}, std::move(callback)});
}

void TimeLoop::stop_when(std::function<bool()> is_asked, std::string why) {
  is_asked_to_stop_ = std::move(is_asked);
  why_asked_ = std::move(why);
}

void TimeLoop::forget_limits() { limits_step_ = -steps_between_limits; }

// Tells whether the solver has accepted its steps.
bool TimeLoop::advance(std::int64_t last_step) {
  const Clock& clock = moment_.now;
  if (has_switch_at(clock.time)) {
    limits_ = solver_.step_limits(clock.time + margin_at(clock.time, clock.size));
    moment_.now.largest_size = 0;
  }
  auto [steps, target] = plan();
  steps.count = std::min(steps.count, std::min(settings_.steps, last_step) - clock.step);
  for (const Schedule& schedule : schedules()) {
    steps.count = std::min(steps.count, schedule.next_step(clock.step) - clock.step);
  }
  for (const Callback& callback : callbacks_) {
    steps.count = std::min(steps.count, callback.schedule.next_step(clock.step) - clock.step);
  }
  if (limits_step_ == clock.step)
    courant_.record(clock.step, steps.size * limits_.courant_rate, limits_.safe_cfl);

  const std::int64_t taken = solver_.advance(steps);
  if (taken == 0) {
    measure_limits();
    return false;
  }
  moment_.before = clock;
  moment_.now = after_steps(clock, steps, taken, target);
  return true;
}

TimeLoop::Plan TimeLoop::plan() const {
  const Clock& clock = moment_.now;
  const StepRule& rule = settings_.rule;
  const double duration = settings_.end - settings_.start;
  const double start = clock.time + margin_at(clock.time, clock.size);
  const bool follows_switch = has_switch_at(clock.time);
  const StepLimits limits = rule.estimated ? limits_ : limits_with_waves();
  double wanted = wanted_step(rule, clock, limits, duration);
  if (follows_switch) {
    const double gap =
        events_.next_switch(start, start + 100 * std::max(wanted, clock.size)) - start;
    wanted = step_after_switch(rule, clock, limits, duration, gap);
  }
  if (!rule.step && limits.first_step && (follows_switch || clock.size == 0))
    wanted = rule.share * events_.calm_step(start, wanted / rule.share);

  double target = next_landing(schedules(), clock.time, wanted, settings_.end);
  const std::int64_t batch = rule.estimated ? longest_batch : 0;
  const double horizon = start + (steps_ahead + static_cast<double>(batch)) * wanted;
  const double next_switch = events_.next_switch(start, horizon);
  if (next_switch + margin_at(next_switch, wanted) / 2 < target) target = next_switch;
  // A mark need not be met exactly, so it makes no sliver of a step for a multistep scheme.
  const double sliver = rule.estimated ? 4 * margin_at(start, wanted) : sliver_share * wanted;
  const double next_mark =
      rule.step && rule.estimated ? unlimited : events_.next_event(start + sliver, horizon);
  if (!rule.step && next_mark + sliver < target) target = next_mark - margin_at(next_mark, wanted);

  Steps steps = plan_steps(rule, clock, limits, wanted, target);
  if (follows_switch) steps.earliest = start;
  if (next_switch < unlimited) steps.latest = next_switch - margin_at(next_switch, wanted);
  steps.nears_event = follows_switch || next_mark < unlimited;
  steps.next_event = next_mark;
  steps.planned = steps.count = std::min(steps.count, longest_batch);
  return {steps, target};
}

// A step as long as a wave's period takes the wave for a steady push. An estimate of the error may
// miss that, or put it down to the mesh, while the push adds up.
StepLimits TimeLoop::limits_with_waves() const {
  StepLimits limits = limits_;
  const double frequency = events_.frequency(moment_.now.time + moment_.now.size / 2);
  if (frequency > 0) limits.accurate_step = std::min(limits.accurate_step, 1 / frequency);
  return limits;
}

void TimeLoop::warn_of_step() {
  if (!settings_.rule.estimated && courant_.last() > 2 * limits_.safe_cfl &&
      !std::exchange(warned_of_cfl_, true)) {
    engine_.log(fmt::format(
        "warning: the CFL number is {:.3g} at {}; above about {} a run is unstable or inaccurate",
        courant_.last(), position(), limits_.safe_cfl));
  }
  const Clock& clock = moment_.now;
  if (!settings_.rule.step || warned_of_wave_) return;
  const double frequency = events_.frequency(clock.time - clock.size / 2);
  warned_of_wave_ = clock.size * frequency > std::numbers::pi;
  if (warned_of_wave_) {
    engine_.log(fmt::format(
        "warning: time.step is too long for a wave in the case whose period is {:.3g}; lower it, "
        "or leave it out to have it chosen",
        2 * std::numbers::pi / frequency));
  }
}

std::array<Schedule, 5> TimeLoop::schedules() const {
  return {settings_.monitors, settings_.probes, settings_.fields, settings_.frames,
          settings_.checkpoint};
}

bool TimeLoop::has_switch_at(double time) const {
  const double margin = margin_at(time, moment_.now.size);
  return events_.next_switch(time - margin, time + margin) < unlimited;
}

void TimeLoop::follow(const Timetable& timetable) {
  const Clock clock = moment_.now;
  const double target = timetable.time(clock.step + 1);
  const Steps step{.size = target - clock.time, .count = 1, .origin = clock.time};
  solver_.advance(step);
  moment_.before = clock;
  moment_.now = after_steps(clock, step, 1, target);
}

void TimeLoop::call_back() {
  for (const Callback& callback : callbacks_) {
    if (callback.schedule.due(moment_.before, moment_.now, 0)) callback.call();
  }
}

void TimeLoop::take_stock() {
  const Clock& clock = moment_.now;
  moment_.finished = is_finished();
  agree_on_stopping();
  if (limits_are_due()) measure_limits();
  warn_of_step();
  if (recorder_ != nullptr) recorder_->record(moment_, !courant_.is_running_away());
  progress_.update(clock, courant_.last(), solver_, moment_.seconds);
}

bool TimeLoop::is_finished() const {
  return moment_.now.step >= settings_.steps || moment_.now.time >= settings_.end;
}

bool TimeLoop::limits_are_due() const {
  if (settings_.timetable) return false;
  if (settings_.rule.estimated && settings_.rule.step) return limits_step_ < 0;
  return !settings_.rule.step || moment_.now.step >= limits_step_ + steps_between_limits ||
         (recorder_ != nullptr && recorder_->checkpoint_is_due(moment_));
}

// Clocks and signals differ between ranks; this one reduction gives all the same view of both.
void TimeLoop::agree_on_stopping() {
  std::array shared{wall_.seconds(), is_asked_to_stop_() ? 1.0 : 0.0};
  engine_.ranks.reduce(shared, Combine::max);
  const auto [seconds, asked] = shared;

  if (moment_.seconds > 0) longest_pass_ = std::max(longest_pass_, seconds - moment_.seconds);
  moment_.seconds = seconds;
  was_asked_ = asked > 0;
  moment_.stopping =
      was_asked_ || seconds + 2 * longest_pass_ >= (1 - wall_reserve) * settings_.wall_seconds;
}

void TimeLoop::measure_limits() {
  const auto timed = engine_.timers.scope("step control");
  const Clock& clock = moment_.now;
  limits_ = solver_.step_limits(clock.time);
  limits_step_ = clock.step;
  if (!std::isfinite(limits_.courant_rate)) throw Divergence("the speed is no longer finite");
  if (clock.step > moment_.before.step) {
    courant_.record(clock.step, clock.size * limits_.courant_rate, limits_.safe_cfl);
  }
}

std::string TimeLoop::position() const {
  return fmt::format("step {}, time {:.10g}", moment_.now.step, moment_.now.time);
}

Ending TimeLoop::ended_cleanly() const {
  if (moment_.finished) return {Status::finished, moment_.now, "Finished at " + position()};
  return {Status::stopped, moment_.now,
          fmt::format("Stopped {} at {}{}", was_asked_ ? why_asked_ : "for time.wall_minutes",
                      position(),
                      has_hdf5() && recorder_ != nullptr ? "; continue with --restart" : "")};
}

std::string TimeLoop::diagnosis() const {
  return settings_.rule.estimated ? diagnose_step(settings_.rule, limits_)
                                  : courant_.diagnosis(settings_.rule, limits_);
}

Ending TimeLoop::diverged(const Divergence& divergence) const {
  std::string message =
      fmt::format("the solution diverged after {}: {}", position(), divergence.what());
  if (!settings_.timetable && message.find("\n  fix: ") == std::string::npos)
    message += diagnosis();
  if (const auto step = recorder_ != nullptr ? recorder_->last_checkpoint() : std::nullopt) {
    message += fmt::format("\n  --restart continues from the checkpoint of step {}", *step);
  }
  return {Status::diverged, moment_.now, message};
}

}  // namespace weft
