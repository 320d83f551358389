#include "simulation/time_loop.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/errors.hpp"
#include "simulation/courant_watch.hpp"
#include "simulation/estimated_step.hpp"
#include "simulation/progress.hpp"
#include "simulation/timing.hpp"

namespace weft {
namespace {

// With a fixed step the CFL number only informs, so it is not worth measuring at every step.
constexpr std::int64_t steps_between_limits = 10;
// Of the wall-time limit, kept for the last checkpoint.
constexpr double wall_reserve = 0.03;

class TimeLoop {
 public:
  TimeLoop(Simulation& simulation, Recorder& recorder, const StopSignals& signals,
           const Stopwatch& wall, const Log& status)
      : settings_(simulation.settings),
        engine_(simulation.engine),
        solver_(*simulation.solver),
        recorder_(recorder),
        signals_(signals),
        wall_(wall),
        progress_(settings_, engine_.log, status),
        moment_{.before = simulation.start.clock, .now = simulation.start.clock} {}

  Ending run() {
    const auto timed = engine_.timers.scope(loop_timer);
    try {
      take_stock();
      while (!moment_.is_last()) {
        settings_.timetable ? follow(*settings_.timetable) : advance();
        take_stock();
      }
    } catch (const Divergence& divergence) {
      return diverged(divergence);
    }
    return ended_cleanly();
  }

 private:
  void advance() {
    const Clock& clock = moment_.now;
    const bool estimates = settings_.rule.estimated && !settings_.rule.step;
    if (estimates && (limits_.are_final || clock.renewal.step == 0 || renewal_is_due())) {
      moment_.now.renewal = renew_step(settings_.rule, clock, limits_);
    }
    const std::array schedules{settings_.monitors, settings_.probes, settings_.fields,
                               settings_.checkpoint};
    const double wanted =
        wanted_step(settings_.rule, clock, limits_, settings_.end - settings_.start);
    const double target = next_landing(schedules, clock.time, wanted, settings_.end);

    Steps steps = plan_steps(settings_.rule, clock, limits_, wanted, target);
    steps.count = std::min(steps.count, settings_.steps - clock.step);
    if (follows_state()) {
      steps.count = std::min(steps.count, next_renewal(clock.step) - clock.step);
    }
    for (const Schedule& schedule : schedules) {
      steps.count = std::min(steps.count, schedule.next_step(clock.step) - clock.step);
    }
    if (limits_step_ == clock.step)
      courant_.record(clock.step, steps.size * limits_.courant_rate, limits_.safe_cfl);

    const std::int64_t taken = solver_.advance(steps);
    moment_.before = clock;
    moment_.now = after_steps(clock, steps, taken, target);
  }

  void follow(const Timetable& timetable) {
    const Clock clock = moment_.now;
    const double target = timetable.time(clock.step + 1);
    const Steps step{.size = target - clock.time, .count = 1, .origin = clock.time};
    solver_.advance(step);
    moment_.before = clock;
    moment_.now = after_steps(clock, step, 1, target);
  }

  void take_stock() {
    const Clock& clock = moment_.now;
    moment_.finished = clock.step >= settings_.steps || clock.time >= settings_.end;
    agree_on_stopping();
    if (limits_are_due()) measure_limits();
    if (!settings_.rule.estimated && courant_.last() > 2 * limits_.safe_cfl &&
        !std::exchange(warned_, true)) {
      engine_.log(fmt::format(
          "warning: the CFL number is {:.3g} at {}; above about {} a run is unstable or inaccurate",
          courant_.last(), position(), limits_.safe_cfl));
    }
    recorder_.record(moment_, !courant_.is_running_away());
    // The first, tiny steps would foretell a run of days.
    if (follows_state() && clock.step > 0 && clock.step < steps_between_renewals) return;
    progress_.update(clock, courant_.last(), solver_, moment_.seconds);
  }

  [[nodiscard]] bool follows_state() const {
    return settings_.rule.estimated && !settings_.rule.step && !limits_.are_final;
  }

  [[nodiscard]] bool renewal_is_due() const {
    return next_renewal(moment_.now.step - 1) == moment_.now.step;
  }

  [[nodiscard]] bool limits_are_due() const {
    if (settings_.timetable) return false;
    if (settings_.rule.estimated) {
      return limits_step_ < 0 || (follows_state() && renewal_is_due());
    }
    return !settings_.rule.step || moment_.now.step >= limits_step_ + steps_between_limits ||
           recorder_.checkpoint_is_due(moment_);
  }

  // Clocks and signals differ between ranks; this one reduction gives all the same view of both.
  void agree_on_stopping() {
    std::array shared{wall_.seconds(), signals_.received() ? 1.0 : 0.0};
    engine_.ranks.reduce(shared, Combine::max);
    const auto [seconds, signalled] = shared;

    if (moment_.seconds > 0) longest_pass_ = std::max(longest_pass_, seconds - moment_.seconds);
    moment_.seconds = seconds;
    signalled_ = signalled > 0;
    moment_.stopping =
        signalled_ || seconds + 2 * longest_pass_ >= (1 - wall_reserve) * settings_.wall_seconds;
  }

  void measure_limits() {
    const auto timed = engine_.timers.scope("step control");
    const Clock& clock = moment_.now;
    limits_ = solver_.step_limits(clock.time);
    limits_step_ = clock.step;
    if (!std::isfinite(limits_.courant_rate)) throw Divergence("the speed is no longer finite");
    if (clock.step > moment_.before.step) {
      courant_.record(clock.step, clock.size * limits_.courant_rate, limits_.safe_cfl);
    }
  }

  [[nodiscard]] std::string position() const {
    return fmt::format("step {}, time {:.10g}", moment_.now.step, moment_.now.time);
  }

  [[nodiscard]] Ending ended_cleanly() const {
    if (moment_.finished) return {Status::finished, moment_.now, "Finished at " + position()};
    return {Status::stopped, moment_.now,
            fmt::format("Stopped {} at {}{}", signalled_ ? "by a signal" : "for time.wall_minutes",
                        position(), has_checkpoints() ? "; continue with --restart" : "")};
  }

  // A solver with a timetable gives its own.
  [[nodiscard]] std::string diagnosis() const {
    if (settings_.timetable) return "";
    return settings_.rule.estimated ? diagnose_step(settings_.rule, limits_)
                                    : courant_.diagnosis(settings_.rule);
  }

  [[nodiscard]] Ending diverged(const Divergence& divergence) const {
    std::string message = fmt::format("the solution diverged after {}: {}{}", position(),
                                      divergence.what(), diagnosis());
    if (const auto step = recorder_.last_checkpoint()) {
      message += fmt::format("\n  --restart continues from the checkpoint of step {}", *step);
    }
    return {Status::diverged, moment_.now, message};
  }

  const Settings& settings_;
  Engine& engine_;
  Solver& solver_;
  Recorder& recorder_;
  const StopSignals& signals_;
  const Stopwatch& wall_;
  Progress progress_;
  CourantWatch courant_;

  Moment moment_;
  StepLimits limits_;
  std::int64_t limits_step_ = -steps_between_limits;
  double longest_pass_ = 0;  // In wall time, from one moment to the next.
  bool signalled_ = false;
  bool warned_ = false;
};

}  // namespace

Ending run_time_loop(Simulation& simulation, Recorder& recorder, const StopSignals& signals,
                     const Stopwatch& wall, const Log& status) {
  return TimeLoop(simulation, recorder, signals, wall, status).run();
}

}  // namespace weft
