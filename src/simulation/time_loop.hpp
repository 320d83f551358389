// The one time loop: steps any solver until it finishes, is asked to stop, or diverges.
#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>

#include "base/log.hpp"
#include "base/timers.hpp"
#include "simulation/courant_watch.hpp"
#include "simulation/progress.hpp"
#include "simulation/recorder.hpp"
#include "simulation/simulation.hpp"
#include "simulation/summary.hpp"

namespace weft {

struct Ending {
  Status status = Status::finished;
  Clock clock;          // After the last step that succeeded.
  std::string message;  // For the user.
};

class TimeLoop {
 public:
  // Without a recorder it writes nothing. `wall` has run since the run began, and `status` is as
  // for Progress.
  TimeLoop(Simulation& simulation, Recorder* recorder, const Stopwatch& wall, const Log& status);

  // Collective. Returns at that step, or at the run's end. A step's outputs are written just before
  // the next one is taken, so they show whatever the caller has changed in between.
  void run_until(std::int64_t step);
  [[nodiscard]] const Clock& clock() const { return moment_.now; }
  [[nodiscard]] const std::optional<Ending>& ending() const { return ending_; }

  // After each step whose number is a multiple of `steps`, and before its outputs.
  void call_every(std::int64_t steps, std::function<void()> callback);
  // It is asked on each rank before each step, and one rank's yes stops all. `why` follows
  // "Stopped".
  void stop_when(std::function<bool()> is_asked, std::string why);
  // For when the solver's fields have been replaced.
  void forget_limits();

 private:
  struct Callback {
    Schedule schedule;
    std::function<void()> call;
  };

  struct Plan {
    Steps steps;
    double target = 0;  // That they lead to.
  };

  bool advance(std::int64_t last_step);
  [[nodiscard]] Plan plan() const;
  [[nodiscard]] StepLimits limits_with_waves() const;
  void warn_of_step();
  [[nodiscard]] std::array<Schedule, 5> schedules() const;
  void follow(const Timetable& timetable);
  void call_back();
  void take_stock();
  void agree_on_stopping();
  void measure_limits();
  [[nodiscard]] bool has_switch_at(double time) const;
  [[nodiscard]] bool is_finished() const;
  [[nodiscard]] bool limits_are_due() const;
  [[nodiscard]] std::string position() const;
  [[nodiscard]] std::string diagnosis() const;
  [[nodiscard]] Ending ended_cleanly() const;
  [[nodiscard]] Ending diverged(const Divergence& divergence) const;

  // With a fixed step the CFL number only informs, so it is not worth measuring at every step.
  static constexpr std::int64_t steps_between_limits = 10;

  const Settings& settings_;
  Engine& engine_;
  Solver& solver_;
  Recorder* recorder_;
  const Stopwatch& wall_;
  expression::Events events_ = solver_.events();
  Progress progress_;
  CourantWatch courant_;
  std::list<Callback> callbacks_;  // One may add another.
  std::function<bool()> is_asked_to_stop_ = [] { return false; };
  std::string why_asked_;

  Moment moment_;
  std::optional<Ending> ending_;
  StepLimits limits_;
  std::int64_t limits_step_ = -steps_between_limits;
  double longest_pass_ = 0;  // In wall time, from one moment to the next.
  bool was_asked_ = false;
  bool warned_of_cfl_ = false;
  bool warned_of_wave_ = false;
};

}  // namespace weft
