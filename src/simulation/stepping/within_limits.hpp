// What the policies share that follow a solver's limits: landing on outputs and on events.
#pragma once

#include "simulation/stepping/courant_watch.hpp"
#include "simulation/stepping/stepping.hpp"

namespace weft {

class StepsWithinLimits : public Stepping {
 public:
  explicit StepsWithinLimits(const Stepped& stepped);

  Standing take_stock(const Moment& moment, bool is_checkpoint_due) override;
  Clock advance(const Moment& moment, const Halts& halts) final;
  void forget_limits() final { limits_step_ = -steps_between_limits; }

 protected:
  // A solver that tiles in time is offered so many steps at once.
  static constexpr std::int64_t longest_batch = 128;

  // What a policy wants of the next steps.
  struct Wish {
    StepLimits limits;  // That it has gone by.
    double size = 0;
    std::int64_t batch = 0;  // The look ahead for events starts beyond so many steps.
    double sliver = 0;       // No step this short is taken just to meet a mark.
  };
  // `start` lies just beyond any switch at the clock's time.
  [[nodiscard]] virtual Wish wish(const Clock& clock, double start, bool follows_switch) const = 0;
  [[nodiscard]] virtual bool limits_are_due(const Clock& clock, bool is_checkpoint_due) const;

  // A switch that lies this near to a time is taken to lie on it.
  static double margin_at(double time, double step) {
    return 1e-13 * std::max(time, step) + 1e-300;
  }

  const LoopOptions& options_;
  const StepRule& rule_ = options_.rule;
  Solver& solver_;
  const expression::Events& events_ = solver_.events;
  Engine& engine_;
  StepLimits limits_;
  std::int64_t limits_step_ = -steps_between_limits;
  CourantWatch courant_;

 private:
  // With a fixed step the CFL number only informs, so it is not worth measuring at every step.
  static constexpr std::int64_t steps_between_limits = 10;

  struct Plan {
    Steps steps;
    double target = 0;  // That they lead to.
  };

  [[nodiscard]] Plan plan(const Clock& clock, std::span<const Schedule> schedules) const;
  [[nodiscard]] bool has_switch_at(const Clock& clock) const;
  void measure_limits(const Moment& moment);
  void warn_of_wave(const Clock& clock);

  bool warned_of_wave_ = false;
};

}  // namespace weft
