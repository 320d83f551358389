#include "solvers/equations/stable_step.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "solvers/equations/stable_step/initial_maxima.hpp"
#include "solvers/equations/stable_step/rates.hpp"

namespace weft::equations {
namespace {

// Covers the corners of the region, coefficients that vary, and the differences at boundaries.
constexpr double margin = 0.85;

// The maxima of the Rates.
enum Rate : std::uint8_t { decay, oscillation, courant, local, amplification };

// A coefficient may be singular where a condition takes the place of the equation, as 1 / x is on
// an axis of symmetry. A solution that is not finite is found by the solver.
Scalar where_finite(const Scalar& rate) { return choose(is_less(rate, 1e300), rate, 0); }

}  // namespace

StableStep::StableStep(const input::Case& input, const GridSystem& system,
                       expression::Evaluator& evaluator)
    : scheme_(system.scheme), end_(input["time.end"].real_or(unlimited)) {
  const std::vector<LinearTerms> rows = linearise(system);
  const Rates rates = bound_rates(rows, system);
  has_undamped_waves_ = rates.has_undamped_waves;
  has_derivatives_ = std::ranges::any_of(
      system.rates, [](const Scalar& rate) { return rate.depends_on().derivatives; });
  for (const LinearTerms& row : rows) {
    for (const LinearTerm& term : row) is_linear_ &= !term.coefficient.depends_on().fields;
  }

  std::vector<Scalar> varying;
  for (const Scalar& rate : {rates.decay, rates.oscillation, rates.courant,
                             larger(rates.local_change, rates.reaction), rates.amplification}) {
    rates_.push_back(where_finite(rate));
    changes_ |= rate.depends_on().fields || rate.depends_on().time;
    if (!rates_.back().constant()) varying.push_back(rates_.back());
  }
  if (input["time.step"]) {
    settled_ = initial_maxima(rates_, system);
    if (std::exchange(changes_, false))
      settled_[courant] = 0;  // Progress would show it throughout.
  } else if (!varying.empty()) {
    probe_ = evaluator.prepare_reduction(varying, expression::Reduction::maximum, "");
  }
}

std::vector<double> StableStep::maxima_at(double time) const {
  const std::vector<double> measured = probe_ ? probe_(time, {}) : std::vector<double>{};
  std::vector<double> maxima;
  maxima.reserve(rates_.size());
  for (auto next = measured.begin(); const Scalar& rate : rates_)
    maxima.push_back(rate.constant() ? rate.label().value : *next++);
  return maxima;
}

// Where only steps are counted, a power of ten beyond the first thousand.
double StableStep::length_of_run(double step) const {
  if (std::isfinite(end_)) return end_;
  return std::isfinite(step) ? std::pow(10.0, std::ceil(std::log10(1000 * step))) : 1;
}

Stability StableStep::limits(double time) {
  if (settled_.empty() && !changes_) settled_ = maxima_at(time);
  const std::vector<double> maxima = settled_.empty() ? maxima_at(time) : settled_;
  const RungeKutta::Reach& reach = scheme_.reach;
  const double real = maxima[decay] / reach.real;
  const double imaginary = maxima[oscillation] / reach.imaginary;
  const double growth = std::min(maxima[amplification], maxima[oscillation] / reach.undamped);
  Stability limits{{.courant_rate = maxima[courant],
                    .stable_step = 1 / std::max({real, imaginary, growth}),
                    .are_final = !changes_}};
  if (has_derivatives_)
    limits.grid_rate = std::max(0.0, 1 / limits.stable_step - maxima[local] / reach.real);
  if (has_undamped_waves_) {
    limits.warning = fmt::format(
        "the scheme \"{}\" amplifies waves that nothing damps, at any step; \"rk4\" and "
        "\"ssprk3\" do not",
        scheme_.name);
  }

  const auto limit = [&](double step, const char* cause) {
    if (step >= limits.largest_step) return;
    limits.largest_step = step;
    limits.cause = cause;
  };
  limit(margin / std::hypot(real, imaginary), real > imaginary
                                                  ? "the stability of diffusion and decay"
                                                  : "the stability of waves and transport");
  limit(margin / growth, "the scheme's amplification of waves");
  limit(length_of_run(limits.largest_step) / (has_derivatives_ ? 20 : 100),
        "the length of the run");
  return limits;
}

}  // namespace weft::equations
