#include "solvers/equations/stable_step.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "expression/rewrite.hpp"
#include "simulation/estimated_step.hpp"
#include "solvers/equations/stable_step/rates.hpp"
#include "solvers/equations/stable_step/samples.hpp"

namespace weft::equations {
namespace {

using expression::combine;
using expression::Operation;

// The most that step × rate may be.
struct Reach {
  const char* scheme;
  double real;  // Where the region of stability ends.
  double imaginary;
  double undamped;      // If it lacks the imaginary axis: there a wave grows by 0.1% in a step.
  double local_change;  // For a small error where no grid adds one: 1e-6 in a unit of time for RK4.
  double reaction;      // For an error like that of a coarse grid.
};

constexpr std::array<Reach, 4> reaches{{{"euler", 2, unlimited, 0.05, 0.002, 0.25},
                                        {"rk2", 2, 1.7, 0.3, 0.01, 0.3},
                                        {"ssprk3", 2.512, 1.732, 1.732, 0.03, 0.4},
                                        {"rk4", 2.785, 2.828, 2.828, 0.1, 0.5}}};
// Covers the corners of the region, coefficients that vary, and the differences at boundaries.
constexpr double margin = 0.85;

// The maxima of the Rates.
enum Rate : std::uint8_t { decay, oscillation, courant, local_change, reaction, amplification };
using Maxima = std::vector<double>;

// A coefficient may be singular where a condition takes the place of the equation, as 1 / x is on
// an axis of symmetry. A solution that is not finite is found by the solver.
Scalar where_finite(const Scalar& rate) {
  return combine(Operation::select, {combine(Operation::less, {rate, 1e300}), rate, 0});
}

// The terms of a rate that follow time, but not the solution.
Scalar source_in(const Scalar& rate) {
  if (!rate.depends_on().time) return 0;
  if (!rate.depends_on().fields) return rate;
  const std::vector<Scalar>& terms = rate.arguments();
  if (rate.operation() == Operation::add) return source_in(terms[0]) + source_in(terms[1]);
  if (rate.operation() == Operation::subtract) return source_in(terms[0]) - source_in(terms[1]);
  return 0;
}

// With each field where its source and its boundary values will have taken it after a time of
// parameter(0), so that an inflow or a force that is about to start is not a surprise.
Scalar foreseen(const Scalar& rate, const System& system, const std::vector<Scalar>& formulas) {
  return rewrite(rate, [&](const Scalar& node, std::vector<Scalar> arguments) {
    if (node.is_derivative()) return node;
    if (!node.is_field()) return with_arguments(node, std::move(arguments));
    const auto variable = std::ranges::find(system.advanced, node, &grids::Variable::field);
    const Scalar source = source_in(formulas[variable - system.advanced.begin()]);
    Scalar value = source == 0 ? node : node + expression::parameter(0) * source;
    for (int face = 0; face < grids::faces; ++face) {
      const grids::Condition& condition = variable->conditions[face];
      if (condition.is_value == 0) continue;
      if (!condition.amount.depends_on().time && !condition.is_value.depends_on().time) continue;
      value = combine(Operation::select,
                      {grids::on_face(face) * condition.is_value, condition.amount, value});
    }
    return value;
  });
}

}  // namespace

class StableStep::Estimator {
 public:
  Estimator(const input::Case& input, const System& system, expression::Evaluator& evaluator)
      : grid_(system.grid),
        reach_(reaches[static_cast<int>(system.scheme)]),
        end_(input["time.end"].real_or(unlimited)),
        is_fixed_(input["time.step"]) {
    const std::vector<Scalar> formulas = expanded_rates(system);
    const Rates rates = bound_rates(linearise(system, formulas), grid_, system.scheme);
    has_undamped_waves_ = rates.has_undamped_waves;
    has_derivatives_ = std::ranges::any_of(
        formulas, [](const Scalar& rate) { return rate.depends_on().derivatives; });
    forcings_ = forcings_of(system, formulas);
    for (const Scalar& rate : {rates.decay, rates.oscillation, rates.courant, rates.local_change,
                               rates.reaction, rates.amplification}) {
      rates_.push_back(where_finite(is_fixed_ ? rate : foreseen(rate, system, formulas)));
      variables_ |= rates_.back().depends_on();
    }

    std::vector<Scalar> varying;
    std::ranges::copy_if(rates_, std::back_inserter(varying),
                         [](const Scalar& rate) { return !rate.constant(); });
    if (is_fixed_) {
      settled_ = initial_maxima(rates_, system);
      if (changes()) settled_[courant] = 0;  // Progress would show it for the whole run.
    } else if (!varying.empty()) {
      probe_ = evaluator.prepare_reduction(varying, expression::Reduction::maximum, "");
    }
  }

  StepLimits limits(double time) {
    if (settled_.empty() && !changes()) settled_ = maxima_at(time);
    Maxima maxima = settled_.empty() ? maxima_at(time) : settled_;
    StepLimits limits = limits_of(maxima, time);
    if (is_fixed_ || !variables_.time) return limits;

    // A wind that is calm now may blow before the next renewal.
    const double ahead = std::min(steps_between_renewals * limits.largest_step, end_ - time);
    const double turns = frequency_until(horizon(limits.largest_step, time)) * ahead;
    const int looks = std::clamp(static_cast<int>(std::ceil(2 * turns)), 1, 10);
    for (int look = 1; look <= looks; ++look) {
      std::ranges::transform(maxima, maxima_at(time, ahead * look / looks), maxima.begin(),
                             std::ranges::max);
    }
    return limits_of(maxima, time);
  }

 private:
  [[nodiscard]] bool changes() const { return variables_.fields || variables_.time; }

  [[nodiscard]] Maxima maxima_at(double time, double ahead = 0) const {
    const std::vector<double> measured =
        probe_ ? probe_(time + ahead, {&ahead, 1}) : std::vector<double>{};
    Maxima maxima;
    for (auto next = measured.begin(); const Scalar& rate : rates_) {
      maxima.push_back(rate.constant() ? rate.label().value : *next++);
    }
    return maxima;
  }

  // How long the run lasts. Where only steps are counted, a power of ten beyond the next thousand.
  [[nodiscard]] double horizon(double step, double time) const {
    if (std::isfinite(end_)) return end_;
    return std::pow(10.0, std::ceil(std::log10(time + (std::isfinite(step) ? 1000 * step : 1))));
  }

  double frequency_until(double time) {
    if (!frequencies_.contains(time))
      frequencies_[time] = highest_frequency(forcings_, grid_, time);
    return frequencies_[time];
  }

  StepLimits limits_of(const Maxima& maxima, double time) {
    const double real = maxima[decay] / reach_.real;
    const double imaginary = maxima[oscillation] / reach_.imaginary;
    const double growth = std::min(maxima[amplification], maxima[oscillation] / reach_.undamped);
    StepLimits limits{
        .courant_rate = maxima[courant],
        .stable_step = 1 / std::max({real, imaginary, growth}),
        .are_final = is_fixed_ || (!changes() && (std::isfinite(end_) || forcings_.empty()))};
    if (has_undamped_waves_) {
      limits.warning = fmt::format(
          "the scheme \"{}\" amplifies waves that nothing damps, at any step; \"rk4\" and "
          "\"ssprk3\" do not",
          reach_.scheme);
    }
    if (is_fixed_) return limits;

    const auto limit = [&](double step, const char* cause) {
      if (step >= limits.largest_step) return;
      limits.largest_step = step;
      limits.cause = cause;
    };
    limit(margin / std::hypot(real, imaginary), real > imaginary
                                                    ? "the stability of diffusion and decay"
                                                    : "the stability of waves and transport");
    limit(margin / growth, "the scheme's amplification of waves");
    limit(reach_.local_change / maxima[local_change], "the accuracy of terms without derivatives");
    limit(reach_.reaction / maxima[reaction], "the accuracy of terms without derivatives");
    const double duration = horizon(limits.largest_step, limits.are_final ? 0 : time);
    limit(duration / (has_derivatives_ ? 20 : 100), "the length of the run");
    limit((has_derivatives_ ? reach_.reaction : reach_.local_change) / frequency_until(duration),
          "the accuracy of terms that depend on time");
    return limits;
  }

  grids::Grid grid_;
  Reach reach_;
  double end_;
  bool is_fixed_;
  bool has_derivatives_ = false;
  bool has_undamped_waves_ = false;
  std::vector<Scalar> rates_;
  expression::Variables variables_;
  expression::Probe probe_;  // Gives the rates that are not constants.
  Maxima settled_;           // Once they are known for the whole run.
  std::vector<Scalar> forcings_;
  std::map<double, double> frequencies_;
};

StableStep::StableStep(const input::Case& input, const System& system,
                       expression::Evaluator& evaluator)
    : estimator_(std::make_unique<Estimator>(input, system, evaluator)) {}

StableStep::~StableStep() = default;

StepLimits StableStep::limits(double time) { return estimator_->limits(time); }

}  // namespace weft::equations
