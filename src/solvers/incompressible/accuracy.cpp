#include "solvers/incompressible/accuracy.hpp"

#include <cmath>

#include "simulation/on_elements/checks.hpp"

namespace weft::incompressible {
namespace {

constexpr const char* saved_accuracy = "accuracy";
// Until then, the differences hold the jolt of the start.
constexpr std::int64_t first_estimated_age = 4;
// A change counts as no less than this share of the field's largest swing, or the steps would
// follow a decay for ever.
constexpr double least_change = 1e-3;
constexpr double noise_gain = 30;  // Of a third difference, with a margin.

int order_of(const Problem& problem) {
  return std::min(problem.time_order, problem.is_nonlinear ? 2 : 3);
}

}  // namespace

Accuracy::Accuracy(const Setting& setting, const input::Value& time)
    : setting_(setting),
      order_(order_of(setting.problem)),
      depends_on_time_(Given{setting.problem.expressions()}.depends_on().time),
      resolution_(setting.space),
      control_(time, {.order = order_, .steps_between_estimates = 12}),
      pasts_(1 + setting.problem.scalars.size()) {}

bool Accuracy::accepts(const Flow& flow, const Step& step, const Solves& solves,
                       double substeps_cfl) {
  speed_noise_ = solves.pressure.error + solves.velocity.error;
  if (flow.age < first_estimated_age) return true;
  if (!control_.is_due(step.size, depends_on_time_)) {
    control_.pass(step.size);
    unmeasured_time_ += step.size;
    return true;
  }
  const auto timed = setting_.space.engine().timers.scope("error in time");
  const Problem& problem = setting_.problem;
  std::vector<Past> pasts = pasts_;
  double error =
      problem.is_frozen ? 0 : error_of(flow.velocity, flow, step, speed_noise_, pasts[0]);
  for (std::size_t i = 0; i < problem.scalars.size(); ++i) {
    if (problem.scalars[i].is_frozen) continue;
    error = std::max(error,
                     error_of(flow.scalars[i], flow, step, solves.scalars[i].error, pasts[i + 1]));
  }
  // Substeps follow what the flow carries past the nodes.
  error /= std::pow(std::max(1.0, substeps_cfl / StepLimits().usual_cfl), order_);

  if (!control_.accepts(step.size, error)) return false;
  pasts_ = pasts;
  unmeasured_time_ = 0;
  return true;
}

double Accuracy::error_of(const History& field, const Flow& flow, const Step& step, double noise,
                          Past& past) {
  const std::vector<double> ages = ages_after(step.size, flow.steps);
  const std::vector<double> weights = extrapolation_weights(ages);
  const std::span<const Field> known = field.known();
  const Resolution::Comparison extrapolation{{known.data(), &known[1], &known[2]},
                                             {weights[0], weights[1], weights[2]},
                                             step.size / flow.steps[0]};
  const double as_if_even = 6 * step.size * step.size / (ages[1] * ages[2]);
  const double rounding = setting_.problem.in_single ? 1e-6 : 1e-14;

  const auto measure = [&](bool beyond_tails) {
    Gap sums = resolution_.gap(field.values[0], {0, known[0].layout().components}, extrapolation,
                               beyond_tails);
    sums.gap = as_if_even * std::max(0.0, sums.gap - noise_gain * noise - rounding * sums.size);
    return sums;
  };
  const auto relative = [&](const Gap& sums) {
    if (sums.gap == 0) return 0.0;
    return std::pow(sums.gap / std::max(sums.change, least_change * past.amplitude), 0.5 * order_);
  };
  const Gap whole = measure(false);
  // An error in time need not be smaller than that in space, which a change of step also stirs up.
  const double error =
      control_.matters(relative(whole)) ? relative(measure(true)) : relative(whole);

  past.path += whole.change * (1 + unmeasured_time_ / step.size);
  const double swing = whole.gap > 0 ? whole.change * std::sqrt(whole.change / whole.gap) : 0;
  past.amplitude = std::max(past.amplitude, std::min(past.path, swing));
  return error;
}

void Accuracy::report(Checks& checks, const Flow& flow) {
  control_.report(checks);
  const auto& [space, algebra, evaluator, problem] = setting_;
  if (!problem.is_frozen)
    check_tail(checks, space, resolution_, "u", flow.velocity.values[0], {0, space.dimension()},
               least_speed());
  for (std::size_t i = 0; i < problem.scalars.size(); ++i) {
    if (problem.scalars[i].is_frozen) continue;
    check_tail(checks, space, resolution_, problem.scalars[i].name, flow.scalars[i].values[0], {});
  }
}

void Accuracy::save(CheckpointWriter& checkpoint) const {
  control_.save(checkpoint);
  std::vector<double> values{unmeasured_time_, speed_noise_};
  for (const auto& [path, amplitude] : pasts_) values.insert(values.end(), {path, amplitude});
  checkpoint.write_reals(saved_accuracy, values);
}

void Accuracy::restore(const CheckpointReader& checkpoint) {
  control_.restore(checkpoint);
  if (!checkpoint.has(saved_accuracy)) return;
  const std::vector<double> values = checkpoint.read_reals(saved_accuracy);
  unmeasured_time_ = values.at(0);
  speed_noise_ = values.at(1);
  for (std::size_t i = 0; i < pasts_.size(); ++i)
    pasts_[i] = {values.at(2 + 2 * i), values.at(3 + 2 * i)};
}

}  // namespace weft::incompressible
