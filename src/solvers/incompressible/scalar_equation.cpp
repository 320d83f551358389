#include "solvers/incompressible/scalar_equation.hpp"

#include "elements/operators.hpp"
#include "expression/chain_rule.hpp"
#include "simulation/on_elements/initial.hpp"

namespace weft::incompressible {
namespace {

using expression::Scalar;

std::optional<double> constant_diffusivity(const ScalarProblem& problem) {
  return problem.diffusivity.components[0].constant();
}

ByBoundary given_values(const ScalarProblem& problem) {
  ByBoundary values;
  for (const ScalarCondition& condition : problem.conditions) {
    values.push_back(condition.value.components);
  }
  return values;
}

std::vector<bool> has_value(const ScalarProblem& problem) {
  std::vector<bool> marks;
  for (const auto& value : given_values(problem)) marks.push_back(!value.empty());
  return marks;
}

enum class Part : std::uint8_t { load, loss };

ByBoundary flux_parts(const ScalarProblem& problem, Part part) {
  const Scalar scalar = expression::field(problem.name);
  const Scalar& diffusivity = problem.diffusivity.components[0];
  ByBoundary parts;
  for (const ScalarCondition& condition : problem.conditions) {
    const Scalar gradient = condition.gradient ? condition.gradient.components[0] : 0.0;
    const Scalar loss =
        diffusivity * expression::combine(expression::Operation::max,
                                          {-expression::sensitivity(gradient, scalar), 0.0});
    parts.push_back({part == Part::loss ? loss : diffusivity * gradient + loss * scalar});
  }
  return parts;
}

}  // namespace

void ScalarEquation::predict(History& scalar, const Field& velocity, const Step& step) {
  if (problem_.is_frozen) return;
  transport_.predict(predicted_, scalar, velocity, step, scratch_);
}

void ScalarEquation::guess(History& scalar, const Step& step) {
  if (problem_.is_frozen) return;
  setting_.algebra.combine(scratch_, weighted(step.extrapolation, scalar.values));
  values_.assign(scratch_, step.next_time);
  scalar.push(scratch_);
}

// (∇v, κ ∇T) + rate (v, T) + ∮ v loss T = (v, predicted) + ∮ v load
Convergence ScalarEquation::diffuse(History& scalar, const Step& step) {
  if (problem_.is_frozen) return {};
  const auto timed = setting_.space.engine().timers.scope("scalars");
  const Algebra& algebra = setting_.algebra;
  if (diffusivity_) diffusivity_->update(step.next_time);
  algebra.weigh(predicted_, *mass_, predicted_);
  if (!load_.empty()) {
    load_.assign(scratch_, step.next_time);
    algebra.combine(predicted_, {1.0 * predicted_, 1.0 * scratch_});
  }
  if (!loss_.empty()) loss_.assign(absorption_, step.next_time);

  const Convergence convergence = solver_.solve(scalar.values[0], predicted_, step.difference.rate);
  if (std::isfinite(convergence.residual)) return convergence;
  // A solve spreads the fault everywhere, so the place is where the step before it was worst.
  const Field& before = scalar.tendencies[std::min<std::size_t>(1, scalar.tendencies.size() - 1)];
  throw Divergence(fmt::format("{} is not finite; it changed fastest near {}", problem_.name,
                               describe_worst_place(setting_.space, before)));
}

void ScalarEquation::check_inputs(double time) {
  const auto require = [&](const Place& place) {
    require_finite(setting_.space, setting_.algebra, scratch_, place);
  };
  if (diffusivity_) diffusivity_->check(time);
  if (transport_.evaluate_source(scratch_, time)) require(problem_.source.place);
  scratch_.zero();
  values_.assign(scratch_, time,
                 [&](int boundary) { require(problem_.conditions[boundary].value.place); });
  load_.assign(scratch_, time,
               [&](int boundary) { require(problem_.conditions[boundary].gradient.place); });
}

ScalarEquation::ScalarEquation(const Setting& setting, const ScalarProblem& problem,
                               Characteristics* characteristics)
    : setting_(setting),
      problem_(problem),
      mass_(operators::mass(setting.space)),
      transport_(setting, 1, problem.source, characteristics),
      diffusivity_(constant_diffusivity(problem)
                       ? std::nullopt
                       : std::make_optional<Coefficient>(setting, problem.diffusivity)),
      fixed_(fixed_nodes(setting.space, has_value(problem))),
      values_(setting.space, setting.evaluator, given_values(problem)),
      load_(setting.space, setting.evaluator, flux_parts(problem, Part::load)),
      loss_(setting.space, setting.evaluator, flux_parts(problem, Part::loss)),
      absorption_(loss_.empty() ? Field() : setting.space.field()),
      solver_(setting.space, setting.algebra,
              {.diffusivity = constant_diffusivity(problem).value_or(1),
               .varying = diffusivity_ ? &diffusivity_->field() : nullptr,
               .absorption = loss_.empty() ? nullptr : &absorption_},
              fixed_, setting.problem.scalar),
      predicted_(setting.space.field()),
      scratch_(setting.space.field()) {}

}  // namespace weft::incompressible
