#include "simulation/stepping/step_control.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"

namespace weft {
namespace {

constexpr double growth = 1.2;
// Multistep schemes like a constant step, so it rests while between this share of its ceiling and
// the ceiling itself, and when it must change it moves to the middle.
constexpr double band = 0.9;
constexpr double middle = (1 + band) / 2;
// An impulsive start can raise the speed a lot in one step, and multistep schemes start at low
// order.
constexpr double first_share = 0.1;
// After a switch, the first step sees fields from before it.
constexpr double share_of_gap = 1e-3;
constexpr double share_of_last_step = 1e-2;
constexpr double collapse = 1e-6;
constexpr double collapse_by_error = 1e-14;  // A brief event can follow a long rest.
constexpr double landing_steps = 10;         // A remainder is spread over this many.
constexpr double most_steps = 1e15;

bool same_time(double time, double target, double step) {
  const double rounding = 8 * std::numeric_limits<double>::epsilon() * target + 1e-9 * step;
  return std::isfinite(target) && std::abs(time - target) <= rounding;
}

double cfl_of(const StepRule& rule, const StepLimits& limits) {
  return rule.cfl > 0 ? rule.cfl : limits.usual_cfl;
}

double courant_ceiling(const StepRule& rule, const StepLimits& limits) {
  return limits.courant_rate > 0 ? cfl_of(rule, limits) / limits.courant_rate : unlimited;
}

double ceiling_of(const StepRule& rule, const StepLimits& limits) {
  return rule.share *
         std::min({courant_ceiling(rule, limits), limits.largest_step, limits.accurate_step});
}

double first_step(const StepRule& rule, const StepLimits& limits, double duration) {
  double size = std::min(rule.max_step, limits.first_step ? limits.first_step() : unlimited);
  const bool at_rest = !(courant_ceiling(rule, limits) <= duration) || limits.courant_rate == 0;
  if (at_rest) size = std::min(size, (std::isfinite(duration) ? duration : 1) / 1000);
  return first_share * std::min(rule.share * size, ceiling_of(rule, limits));
}

double later_step(const StepRule& rule, const Clock& clock, const StepLimits& limits) {
  const bool races = !(courant_ceiling(rule, limits) > collapse * clock.largest_size);
  const double ceiling = unless_collapsed(ceiling_of(rule, limits), clock, races);
  const bool in_band = band * ceiling <= clock.size && clock.size <= ceiling;
  const bool no_guide = std::isinf(std::min(ceiling, rule.max_step));
  const double size =
      in_band || no_guide ? clock.size : std::min(growth * clock.size, middle * ceiling);
  return std::min(size, rule.share * rule.max_step);
}

// An inflow that starts, or grows fast, is not yet in the present speed.
double within_inflow(double size, const StepRule& rule, const StepLimits& limits) {
  while (limits.imposed_rate_after &&
         size * limits.imposed_rate_after(size) > growth * cfl_of(rule, limits)) {
    size /= 2;
  }
  return size;
}

}  // namespace

double unless_collapsed(double size, const Clock& clock, bool races) {
  if (races || !(size > collapse_by_error * clock.largest_size) ||
      clock.time + size == clock.time) {
    throw Divergence(
        fmt::format("the step has collapsed from {:.3g} to {:.3g}", clock.largest_size, size));
  }
  return size;
}

double controlled_step(const StepRule& rule, const Clock& clock, const StepLimits& limits,
                       double duration) {
  if (rule.step) return rule.share * *rule.step;
  return within_inflow(
      clock.size == 0 ? first_step(rule, limits, duration) : later_step(rule, clock, limits), rule,
      limits);
}

double step_after_switch(const StepRule& rule, const Clock& clock, const StepLimits& limits,
                         double duration, double gap) {
  if (rule.step || !limits.first_step) return controlled_step(rule, clock, limits, duration);
  const double size = std::min({first_step(rule, limits, duration), rule.share * share_of_gap * gap,
                                clock.size > 0 ? share_of_last_step * clock.size : unlimited});
  return within_inflow(size, rule, limits);
}

Steps plan_steps(const StepRule& rule, const Clock& clock, const StepLimits& limits, double wanted,
                 double target, bool is_steady) {
  const double remaining = target - clock.time;
  const auto lands = [&](double count, double size) {
    return same_time(clock.time + count * size, target, size);
  };

  double size = wanted;
  double count = std::max(1.0, std::round(remaining / wanted));
  if (!lands(count, wanted)) {
    count = std::ceil(remaining / wanted);
    if (count > landing_steps) {
      count -= landing_steps;
    } else {
      // With output times a few steps apart, no even split is within the usual growth, and the
      // step would stay small for ever. So each interval may take one step fewer than the last.
      const bool held_back = !is_steady && clock.since_origin == 0 && lands(count, clock.size);
      const double allowed =
          std::min(middle * ceiling_of(rule, limits), rule.share * rule.max_step);
      if (held_back && remaining <= (count - 1) * allowed && count > 1) count -= 1;
      size = lands(count, clock.size) ? clock.size : remaining / count;
    }
  }

  const bool unchanged = size == clock.size;
  return {.size = size,
          .count = is_steady ? static_cast<std::int64_t>(std::min(count, most_steps)) : 1,
          .origin = unchanged ? clock.origin : clock.time,
          .since_origin = unchanged ? clock.since_origin : 0};
}

Clock after_steps(const Clock& clock, const Steps& steps, std::int64_t taken, double target) {
  const bool landed = same_time(steps.time(taken), target, steps.size);
  return {.step = clock.step + taken,
          .time = landed ? target : steps.time(taken),
          .size = steps.size,
          .largest_size = std::max(clock.largest_size, steps.size),
          .origin = landed ? target : steps.origin,
          .since_origin = landed ? 0 : steps.since_origin + taken};
}

}  // namespace weft
