// Steps that follow the CFL number and the error in time, and change gently, as multistep schemes
// need.
#include <utility>

#include "simulation/stepping/within_limits.hpp"

namespace weft {
namespace {

class ControlledSteps final : public StepsWithinLimits {
 public:
  using StepsWithinLimits::StepsWithinLimits;

  [[nodiscard]] Pace pace() const override { return {}; }

  Standing take_stock(const Moment& moment, bool is_checkpoint_due) override {
    Standing standing = StepsWithinLimits::take_stock(moment, is_checkpoint_due);
    if (standing.cfl > 2 * limits_.safe_cfl && !std::exchange(warned_of_cfl_, true)) {
      engine_.log(fmt::format(
          "warning: the CFL number is {:.3g} at {}; above about {} a run is unstable or inaccurate",
          standing.cfl, describe_position(moment.now), limits_.safe_cfl));
    }
    return standing;
  }

  [[nodiscard]] std::string diagnosis() const override {
    return courant_.diagnosis(rule_, limits_);
  }

 private:
  [[nodiscard]] Wish wish(const Clock& clock, double start, bool follows_switch) const override {
    const StepLimits limits = limits_with_waves(clock);
    const double duration = options_.end - options_.start;
    double size = controlled_step(rule_, clock, limits, duration);
    if (follows_switch) {
      const double gap =
          events_.next_switch(start, start + 100 * std::max(size, clock.size)) - start;
      size = step_after_switch(rule_, clock, limits, duration, gap);
    }
    if (!rule_.step && limits.first_step && (follows_switch || clock.size == 0))
      size = rule_.share * events_.calm_step(start, size / rule_.share);
    return {.limits = limits, .size = size, .sliver = sliver_share * size};
  }

  // A step as long as a wave's period takes the wave for a steady push. An estimate of the error
  // may miss that, or put it down to the mesh, while the push adds up.
  [[nodiscard]] StepLimits limits_with_waves(const Clock& clock) const {
    StepLimits limits = limits_;
    const double frequency = events_.frequency(clock.time + clock.size / 2);
    if (frequency > 0) limits.accurate_step = std::min(limits.accurate_step, 1 / frequency);
    return limits;
  }

  bool warned_of_cfl_ = false;
};

}  // namespace

std::unique_ptr<Stepping> controlled_steps(const Stepped& stepped) {
  return std::make_unique<ControlledSteps>(stepped);
}

}  // namespace weft
