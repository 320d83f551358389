#include "solvers/incompressible/scalar_equation.hpp"

#include "domains/on_elements/faults.hpp"
#include "elements/operators/operators.hpp"
#include "expression/chain_rule.hpp"

namespace weft::incompressible {
namespace {

using expression::Scalar;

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

// Where fluid may come in. A mixed condition says itself what it brings.
ByBoundary gradients_at_inflows(const Problem& flow, const ScalarProblem& problem) {
  const auto is_closed = flow.boundaries_of({BoundaryType::wall, BoundaryType::symmetry});
  ByBoundary gradients(is_closed.size());
  for (std::size_t i = 0; i < gradients.size(); ++i) {
    const Given& gradient = problem.conditions[i].gradient;
    if (!gradient || (is_closed[i] && !flow.is_frozen)) continue;
    const Scalar feedback =
        expression::sensitivity(gradient.components[0], expression::field(problem.name));
    if (feedback.constant() == 0.0) gradients[i] = gradient.components;
  }
  return gradients;
}

}  // namespace

void ScalarEquation::predict(History& scalar, const Field& velocity, const Step& step) {
  convection_.predict(predicted_, scalar, velocity, step, scratch_);
}

void ScalarEquation::guess(History& scalar, const Step& step) {
  scalar.begin_step();
  context_.algebra.combine(scalar.values[0], weighted(step.extrapolation, scalar.known()));
  values_.assign(scalar.values[0], step.next_time);
}

void ScalarEquation::update_coefficients(const Step& step) {
  bool has_changed = diffusivity_.update(step.next_time);
  const bool has_new_sink = sink_.update(step.next_time);
  if (absorption_.size() > 0 &&
      (!std::exchange(has_absorbed_, true) || has_new_sink || loss_.varies())) {
    loss_.assign(absorption_, step.next_time);
    if (sink_.is_a_field())
      context_.algebra.combine(absorption_, {1.0 * absorption_, 1.0 * *sink_.integral()});
    has_changed = true;
  }
  solver_.update(step.difference.rate + sink_.number_or(0), has_changed);
}

// (∇v, κ ∇T) + (v, (rate + sink) T) + ∮ v loss T = (v, predicted + gain) + ∮ v load
Convergence ScalarEquation::diffuse(History& scalar, const Step& step) {
  const auto timed = context_.space.engine().timers.scope("scalars");
  const Algebra& algebra = context_.algebra;
  update_coefficients(step);
  if (gain_.evaluate(scratch_, step.next_time))
    algebra.combine(predicted_, {1.0 * predicted_, 1.0 * scratch_});
  algebra.weigh(predicted_, *mass_, predicted_);
  load_.add(predicted_, step.next_time);

  const Convergence convergence = solver_.solve(scalar.values[0], predicted_, scalar.known()[0]);
  require_converged(convergence, problem_.name);
  if (std::isfinite(convergence.residual)) return convergence;
  // A solve spreads the fault everywhere, so the place is where the step before it was worst.
  algebra.combine(scratch_, {1.0 * scalar.known()[0], -1.0 * scalar.known()[1]});
  throw Divergence(fmt::format("{} is not finite; it changed fastest near {}", problem_.name,
                               describe_worst_place(context_.space, scratch_)));
}

double ScalarEquation::damping(double time) {
  if (sink_.update(time)) has_absorbed_ = false;
  return sink_.largest();
}

void ScalarEquation::check_inputs(double time) {
  const auto require = [&](const Place& place) {
    require_finite(context_.space, context_.algebra, scratch_, place);
  };
  diffusivity_.check(time);
  gain_.check(time, scratch_);
  scratch_.zero();
  values_.assign(scratch_, time,
                 [&](int boundary) { require(problem_.conditions[boundary].value.place); });
  load_.assign(scratch_, time,
               [&](int boundary) { require(problem_.conditions[boundary].gradient.place); });
}

ScalarEquation::ScalarEquation(const Context& context, const ScalarProblem& problem,
                               Characteristics* characteristics)
    : context_(context),
      problem_(problem),
      mass_(operators::mass(context.space)),
      convection_(context, problem.name, characteristics,
                  gradients_at_inflows(context.problem, problem)),
      diffusivity_(context, problem.diffusivity),
      gain_(context, problem.source),
      sink_(context, problem.source.loss),
      fixed_(fixed_nodes(context.space, has_value(problem))),
      values_(context.space, context.evaluator, given_values(problem)),
      load_(context.space, context.evaluator, flux_parts(problem, Part::load)),
      loss_(context.space, context.evaluator, flux_parts(problem, Part::loss)),
      absorption_(loss_.empty() && !sink_.is_a_field() ? Field() : context.space.field()),
      solver_(context.space, context.algebra,
              {.diffusivity = diffusivity_.number_or(1),
               .varying = diffusivity_.local(),
               .mean_varying = diffusivity_.mean(),
               .absorption = absorption_.size() > 0 ? &absorption_ : nullptr},
              fixed_, context.problem.scalar),
      predicted_(context.space.field()),
      scratch_(context.space.field()) {}

}  // namespace weft::incompressible
