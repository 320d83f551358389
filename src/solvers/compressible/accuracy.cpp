#include "solvers/compressible/accuracy.hpp"

#include <cmath>

#include "simulation/on_elements/checks.hpp"

namespace weft::compressible {
namespace {

constexpr double rounding_error = 1e-14;

// Without a source or a boundary that changes, the CFL number sees every time scale.
ErrorControl::Scheme scheme_of(const Problem& problem) {
  const bool is_driven =
      !problem.source.empty() ||
      expression::Expression{.components = problem.expressions()}.depends_on().time;
  return {.order = problem.scheme == "ck45" ? 4 : 3,
          .steps_between_estimates = 100,
          .only_watches = !is_driven,
          .checks_first_step = is_driven};
}

Scalars with_size(const expression::Scalar& scalar) {
  return {scalar, combine(expression::Operation::abs, {scalar})};
}

}  // namespace

bool Accuracy::advance(const Steps& steps) {
  const double time = steps.time(0);
  if (!control_.is_due(steps.size, steps.nears_event)) {
    stepper_.advance(time, steps.size, steps);
    control_.pass(steps.size);
    return true;
  }
  Field& state = stepper_.state();
  Field before(space_.device(), state.layout());
  Field by_halves(space_.device(), state.layout());
  MassBudget first;
  {
    const auto timed = space_.engine().timers.scope("error in time");
    if (!keeps_its_mass_) first = mass_budget(time);
    before.copy_from(state);
    for (const double start : {time, time + steps.size / 2})
      stepper_.advance(start, steps.size / 2, steps);
    by_halves.copy_from(state);
    state.copy_from(before);
  }
  stepper_.advance(time, steps.size, steps);

  const auto timed = space_.engine().timers.scope("error in time");
  // A state that is not physical is the solver's to report.
  if (!std::isfinite(stepper_.courant_rate())) return true;
  if (!control_.accepts(steps.size, error_of(before, by_halves))) {
    state.copy_from(before);
    return false;
  }
  if (keeps_its_mass_) return true;
  const MassBudget last = mass_budget(std::min(steps.time(1), steps.latest));
  const double lost = last.mass - first.mass - steps.size * (first.gain + last.gain) / 2;
  imbalance_ =
      std::abs(lost) / (steps.size * (first.turnover + last.turnover) / 2 + 1e-6 * last.mass);
  return true;
}

std::array<Components, 3> Accuracy::parts() const {
  return {{{0, 1}, {1, space_.dimension()}, {space_.dimension() + 1, 1}}};
}

// Momentum counts in units of √(density × energy), so that a gas at rest has a scale too.
double Accuracy::error_of(const Field& before, const Field& by_halves) {
  const auto measure = [&](bool beyond_tails) {
    std::array<Gap, 3> sums;
    for (int k = 0; k < 3; ++k)
      sums[k] = resolution_.gap(stepper_.state(), parts()[k],
                                {{&before, &by_halves, &before}, {0, 1, 0}}, beyond_tails);
    const std::array units{sums[0].size, std::sqrt(sums[0].size * sums[2].size), sums[2].size};
    const auto norm = [&](double Gap::* member) {
      return std::hypot(sums[0].*member / units[0], sums[1].*member / units[1],
                        sums[2].*member / units[2]);
    };
    const double gap = norm(&Gap::gap) - rounding_error;
    return gap <= 0 ? 0 : gap / norm(&Gap::change);
  };
  const double error = measure(false);
  return control_.matters(error) ? measure(true) : error;
}

Accuracy::MassBudget Accuracy::mass_budget(double time) const {
  const std::vector<double> inside = inside_(time, {});
  MassBudget budget{inside[0], inside[1], inside[2]};
  for (const expression::Probe& probe : through_open_ends_) {
    const std::vector<double> flow = probe(time, {});
    budget.gain -= flow[0];
    budget.turnover += flow[1];
  }
  return budget;
}

Checks Accuracy::checks(double time) {
  Checks checks{.mass_balance =
                    keeps_its_mass_ ? std::abs(inside_(time, {})[0] / first_mass_ - 1) : imbalance_,
                .expects_jumps = problem_.captures_shocks};
  control_.report(checks);
  const Field& state = stepper_.state();
  const auto size = [&](int k) {
    return resolution_.gap(state, parts()[k], {{&state, &state, &state}, {1, 0, 0}}, false).size;
  };
  check_tail(checks, space_, resolution_, "rho", state, parts()[0], 1e-4 * size(0));
  check_tail(checks, space_, resolution_, "momentum", state, parts()[1],
             1e-6 * std::sqrt(size(0) * size(2)));
  check_tail(checks, space_, resolution_, "energy", state, parts()[2], 1e-4 * size(2));
  return checks;
}

Accuracy::Accuracy(Space& space, ElementEvaluator& evaluator, const Problem& problem,
                   Stepper& stepper, const input::Value& time)
    : space_(space), problem_(problem), stepper_(stepper), control_(time, scheme_of(problem)) {
  using expression::Reduction;
  const expression::Scalar source = problem.source.empty() ? 0 : problem.source[0];
  inside_ = evaluator.prepare_reduction({expression::field("rho"), source, with_size(source)[1]},
                                        Reduction::integral, "");
  expression::Scalar outwards;
  for (int c = 0; c < space.dimension(); ++c)
    outwards = outwards + expression::field("momentum", c) * expression::normal(c);
  for (std::size_t i = 0; i < problem.conditions.size(); ++i) {
    const BoundaryType type = problem.conditions[i].type;
    if (type != BoundaryType::state && type != BoundaryType::outflow) continue;
    through_open_ends_.push_back(evaluator.prepare_reduction(
        with_size(outwards), Reduction::integral, space.mesh().boundary_names[i]));
  }
  keeps_its_mass_ = through_open_ends_.empty() && source.constant() == 0.0;
}

}  // namespace weft::compressible
