#include "simulation/time_loop.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/errors.hpp"
#include "simulation/estimated_step.hpp"
#include "simulation/timing.hpp"

namespace weft {
namespace {

// Of the wall-time limit, kept for the last checkpoint.
constexpr double wall_reserve = 0.03;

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
      settings_.timetable ? follow(*settings_.timetable) : advance(step);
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

void TimeLoop::forget_limits() {
  limits_step_ = -steps_between_limits;
  moment_.now.renewal = {};
}

void TimeLoop::advance(std::int64_t last_step) {
  const Clock& clock = moment_.now;
  const bool estimates = settings_.rule.estimated && !settings_.rule.step;
  if (estimates && (limits_.are_final || clock.renewal.step == 0 || renewal_is_due())) {
    moment_.now.renewal = renew_step(settings_.rule, clock, limits_);
  }
  const std::array schedules{settings_.monitors, settings_.probes, settings_.fields,
                             settings_.frames, settings_.checkpoint};
  const double wanted =
      wanted_step(settings_.rule, clock, limits_, settings_.end - settings_.start);
  const double target = next_landing(schedules, clock.time, wanted, settings_.end);

  Steps steps = plan_steps(settings_.rule, clock, limits_, wanted, target);
  steps.count = std::min(steps.count, std::min(settings_.steps, last_step) - clock.step);
  if (follows_state()) {
    steps.count = std::min(steps.count, next_renewal(clock.step) - clock.step);
  }
  for (const Schedule& schedule : schedules) {
    steps.count = std::min(steps.count, schedule.next_step(clock.step) - clock.step);
  }
  for (const Callback& callback : callbacks_) {
    steps.count = std::min(steps.count, callback.schedule.next_step(clock.step) - clock.step);
  }
  if (limits_step_ == clock.step)
    courant_.record(clock.step, steps.size * limits_.courant_rate, limits_.safe_cfl);

  const std::int64_t taken = solver_.advance(steps);
  moment_.before = clock;
  moment_.now = after_steps(clock, steps, taken, target);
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
  if (!settings_.rule.estimated && courant_.last() > 2 * limits_.safe_cfl &&
      !std::exchange(warned_, true)) {
    engine_.log(fmt::format(
        "warning: the CFL number is {:.3g} at {}; above about {} a run is unstable or inaccurate",
        courant_.last(), position(), limits_.safe_cfl));
  }
  if (recorder_ != nullptr) recorder_->record(moment_, !courant_.is_running_away());
  // The first, tiny steps would foretell a run of days.
  if (follows_state() && clock.step > 0 && clock.step < steps_between_renewals) return;
  progress_.update(clock, courant_.last(), solver_, moment_.seconds);
}

bool TimeLoop::is_finished() const {
  return moment_.now.step >= settings_.steps || moment_.now.time >= settings_.end;
}

bool TimeLoop::follows_state() const {
  return settings_.rule.estimated && !settings_.rule.step && !limits_.are_final;
}

bool TimeLoop::renewal_is_due() const {
  return next_renewal(moment_.now.step - 1) == moment_.now.step;
}

bool TimeLoop::limits_are_due() const {
  if (settings_.timetable) return false;
  if (settings_.rule.estimated) {
    return limits_step_ < 0 || (follows_state() && renewal_is_due());
  }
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
          fmt::format(
              "Stopped {} at {}{}", was_asked_ ? why_asked_ : "for time.wall_minutes", position(),
              has_checkpoints() && recorder_ != nullptr ? "; continue with --restart" : "")};
}

// A solver with a timetable gives its own.
std::string TimeLoop::diagnosis() const {
  if (settings_.timetable) return "";
  return settings_.rule.estimated ? diagnose_step(settings_.rule, limits_)
                                  : courant_.diagnosis(settings_.rule);
}

Ending TimeLoop::diverged(const Divergence& divergence) const {
  std::string message = fmt::format("the solution diverged after {}: {}{}", position(),
                                    divergence.what(), diagnosis());
  if (const auto step = recorder_ != nullptr ? recorder_->last_checkpoint() : std::nullopt) {
    message += fmt::format("\n  --restart continues from the checkpoint of step {}", *step);
  }
  return {Status::diverged, moment_.now, message};
}

}  // namespace weft
