#include "simulation/courant_watch.hpp"

#include <fmt/core.h>

namespace weft {
namespace {

// A leap from a safe number to so many times as much is an effect of the divergence, not its cause.
constexpr double wild_leap = 10;

}  // namespace

void CourantWatch::record(std::int64_t step, double cfl, double safe_cfl) {
  safe_cfl_ = safe_cfl;
  if (step != last_.step) previous_cfl_ = last_.step < 0 ? cfl : last_.cfl;
  last_ = {step, cfl};
  if (cfl <= safe_cfl) {
    last_safe_ = last_;
    first_unsafe_.reset();
  } else if (!first_unsafe_) {
    first_unsafe_ = last_;
  }
}

bool CourantWatch::is_running_away() const {
  return last_.cfl > 3 * safe_cfl_ && last_.cfl > 2 * previous_cfl_;
}

std::string CourantWatch::diagnosis(const StepRule& rule) const {
  const char* key = rule.step ? "time.step" : "time.cfl";
  if (first_unsafe_ && (first_unsafe_->cfl < wild_leap * safe_cfl_ || !last_safe_)) {
    return fmt::format(
        "\n  likely cause: too large a step; the CFL number was {:.3g} at step {}"
        "\n  fix: lower {}{}",
        first_unsafe_->cfl, first_unsafe_->step, key,
        rule.step ? ", or set time.cfl = 0.4 in its place" : "");
  }
  const Sample safe = last_safe_.value_or(last_);
  return fmt::format(
      "\n  likely cause: too large a step, too coarse a mesh, or a boundary or source that feeds "
      "the growth; the CFL number was {:.3g} at step {}"
      "\n  fix: lower {}; if that does not help, refine the mesh there and check the conditions",
      safe.cfl, safe.step, key);
}

}  // namespace weft
