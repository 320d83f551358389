// Steps that a solver estimates itself, and holds for many at a time.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "simulation/stepping/within_limits.hpp"

namespace weft {
namespace {

double courant_step(const StepRule& rule, const StepLimits& limits) {
  return rule.cfl > 0 && limits.courant_rate > 0 ? rule.cfl / limits.courant_rate : unlimited;
}

double stable_ceiling(const StepRule& rule, const StepLimits& limits) {
  return std::min({courant_step(rule, limits), limits.largest_step, rule.max_step});
}

// To three digits, so that the log's number can be typed, and rounding errors leave it alone.
double rounded_down(double step) {
  const double scale = std::pow(10.0, 2 - std::floor(std::log10(step)));
  return std::floor(step * scale + 1e-9) / scale;
}

bool is_too_large(const StepRule& rule, const StepLimits& limits) {
  return rule.step && *rule.step > 1.02 * limits.stable_step;
}

double estimated_step(const StepRule& rule, const StepLimits& limits) {
  const double step = std::min(stable_ceiling(rule, limits), limits.accurate_step);
  return step == rule.max_step ? step : rounded_down(step);
}

std::vector<std::string> describe_step(const StepRule& rule, const StepLimits& limits) {
  std::vector<std::string> lines;
  if (!rule.step) {
    const double step = stable_ceiling(rule, limits);
    std::string cause = "limited by " + limits.cause;
    if (step == courant_step(rule, limits)) cause = "set by time.cfl";
    if (step == rule.max_step) cause = "set by time.max_step";
    lines.push_back(fmt::format("Estimated time step: at most {:g}{}, {}", rounded_down(step),
                                limits.are_final ? "" : " for now", cause));
  }
  if (!limits.warning.empty()) lines.push_back("warning: " + limits.warning);
  if (is_too_large(rule, limits)) {
    lines.push_back(fmt::format(
        "warning: time.step is {:g}, but steps above about {:.3g} seem unstable; leave it out to "
        "have it estimated",
        *rule.step, limits.stable_step));
  }
  return lines;
}

std::string diagnose_step(const StepRule& rule, const StepLimits& limits) {
  if (is_too_large(rule, limits)) {
    return fmt::format(
        "\n  likely cause: too large a step; the stable one was about {:.3g} at the start"
        "\n  fix: lower time.step, or leave it out to have it estimated",
        limits.stable_step);
  }
  if (!limits.warning.empty()) {
    return "\n  likely cause: " + limits.warning + "\n  fix: change time.scheme";
  }
  return fmt::format(
      "\n  likely cause: a solution that grows or steepens beyond what the grid resolves, a "
      "condition that feeds it, or too large a step"
      "\n  fix: {}; if that does not help, check the signs and conditions, and add diffusion or "
      "limited differences",
      rule.step ? "lower time.step, or leave it out to have it estimated" : "lower time.tolerance");
}

class EstimatedSteps final : public StepsWithinLimits {
 public:
  using StepsWithinLimits::StepsWithinLimits;

  [[nodiscard]] Pace pace() const override { return {.takes_batches = true}; }
  std::vector<std::string> describe(double time) override {
    return describe_step(rule_, solver_.step_limits(time));
  }
  [[nodiscard]] std::string diagnosis() const override { return diagnose_step(rule_, limits_); }

 private:
  // A fixed step has no use for marks, since nothing judges it.
  [[nodiscard]] Wish wish(const Clock& clock, double start,
                          bool /*follows_switch*/) const override {
    if (rule_.step) return {limits_, rule_.share * *rule_.step, longest_batch, unlimited};
    const double size = unless_collapsed(rule_.share * estimated_step(rule_, limits_), clock);
    return {limits_, size, longest_batch, 4 * margin_at(start, size)};
  }

  [[nodiscard]] bool limits_are_due(const Clock& /*clock*/,
                                    bool /*is_checkpoint_due*/) const override {
    return !rule_.step || limits_step_ < 0;
  }
};

}  // namespace

std::unique_ptr<Stepping> estimated_steps(const Stepped& stepped) {
  return std::make_unique<EstimatedSteps>(stepped);
}

}  // namespace weft
