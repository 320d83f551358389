// The steps of a solver that knows them all beforehand.
#include "simulation/stepping/stepping.hpp"

namespace weft {
namespace {

class TimetabledSteps final : public Stepping {
 public:
  explicit TimetabledSteps(const Stepped& stepped)
      : options_(stepped.options), solver_(stepped.solver) {
    const input::Case& input = stepped.input;
    for (const char* key : {"time.end", "time.step", "time.cfl", "time.max_step"}) {
      if (input[key]) input[key].refuse("this solver sets its own steps and end", "remove it");
    }
    for (const input::Value& output : input["output"].entries()) {
      if (output["every"])
        output["every"].refuse("this solver cannot land on a given time", "use every_steps");
    }
  }

  [[nodiscard]] Pace pace() const override { return {.has_timetable = true}; }

  void begin(Clock& start) override {
    start.step = solver_.timetable.first_step;
    start.time = solver_.timetable.times.front();
    options_.steps = std::min(options_.steps, solver_.timetable.last_step());
  }

  Standing take_stock(const Moment& /*moment*/, bool /*is_checkpoint_due*/) override {
    return {.landmark = solver_.timetable.landmark()};
  }

  Clock advance(const Moment& moment, const Halts& /*halts*/) override {
    const Clock& clock = moment.now;
    const double target = solver_.timetable.time(clock.step + 1);
    const Steps step{.size = target - clock.time, .count = 1, .origin = clock.time};
    solver_.advance(step);
    return after_steps(clock, step, 1, target);
  }

 private:
  LoopOptions& options_;
  Solver& solver_;
};

}  // namespace

std::unique_ptr<Stepping> timetabled_steps(const Stepped& stepped) {
  return std::make_unique<TimetabledSteps>(stepped);
}

}  // namespace weft
