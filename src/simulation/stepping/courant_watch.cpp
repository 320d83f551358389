#include "simulation/stepping/courant_watch.hpp"

#include <fmt/core.h>

namespace weft {
namespace {

// A number that grows faster between two samples is an effect of the divergence, not its cause.
constexpr double calm_growth = 1.2;
// Convection can be unstable from about this share of the safe number on.
constexpr double risky_share = 0.6;
constexpr double large_time_error = 0.2;

}  // namespace

void CourantWatch::record(std::int64_t step, double cfl, double safe_cfl) {
  safe_cfl_ = safe_cfl;
  if (step != last_.step) previous_cfl_ = last_.step < 0 ? cfl : last_.cfl;
  last_ = {step, cfl};
  if (cfl <= calm_growth * previous_cfl_ && cfl >= previous_cfl_ / calm_growth) calm_ = last_;
}

bool CourantWatch::is_running_away() const {
  return last_.cfl > 3 * safe_cfl_ && last_.cfl > 2 * previous_cfl_;
}

std::string CourantWatch::diagnosis(const StepRule& rule, const StepLimits& limits) const {
  const auto blame_step = [&](const std::string& evidence) {
    return fmt::format("\n  likely cause: too large a step; {}\n  fix: {}", evidence,
                       rule.step ? "lower time.step, or leave it out to have it chosen"
                                 : "lower time.cfl, or leave it out");
  };
  const std::string number =
      fmt::format("the CFL number was {:.3g} at step {}", calm_.cfl, calm_.step);
  if (calm_.cfl > risky_share * safe_cfl_) return blame_step(number);
  if (rule.step > limits.largest_step) {
    return blame_step(fmt::format("{} allow about {:.3g}", limits.cause, limits.largest_step));
  }
  if (rule.step && limits.time_error > large_time_error) {
    return blame_step(fmt::format("the error in time was {:.3g}% of the fields' change",
                                  100 * limits.time_error));
  }
  if (const auto& suspect = limits.suspect)
    return fmt::format("\n  likely cause: {}\n  fix: {}", suspect->problem, suspect->fix);
  return fmt::format(
      "\n  likely cause: too coarse a mesh, or a boundary or source that feeds the growth; {}, "
      "which is safe"
      "\n  fix: refine the mesh there, and check the conditions and the signs of sources",
      number);
}

}  // namespace weft
