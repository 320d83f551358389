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
  const auto is_closed = flow.boundaries_that(&Condition::is_closed);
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

void ScalarEquation::convect(const Field& velocity, const Step& step) {
  convection_.predict(predicted_, field_, velocity, step, scratch_);
}

void ScalarEquation::extrapolate(const Step& step) {
  field_.begin_step();
  context_.algebra.combine(field_.now(), weighted(step.extrapolation, field_.known()));
  values_.assign(field_.now(), step.next_time);
}

// (∇v, κ ∇T) + (v, (rate + sink) T) + ∮ v loss T = (v, predicted + gain) + ∮ v load
void ScalarEquation::diffuse(const Step& step) {
  const auto timed = context_.space.engine().timers.scope("scalars");
  const Algebra& algebra = context_.algebra;
  const bool has_new_diffusivity = diffusivity_.update(step.next_time);
  has_new_sink_ |= sink_.update(step.next_time);
  solver_.update(step.next_time, step.difference.rate,
                 std::exchange(has_new_sink_, false) || has_new_diffusivity);
  if (gain_.evaluate(scratch_, step.next_time))
    algebra.combine(predicted_, {1.0 * predicted_, 1.0 * scratch_});
  algebra.weigh(predicted_, *mass_, predicted_);

  field_.solve = solver_.solve(field_.now(), predicted_, {.previous = &field_.before()});
  require_converged(field_.solve, field_.name);
  if (std::isfinite(field_.solve.residual)) return;
  // A solve spreads the fault everywhere, so the place is where the step before it was worst.
  algebra.combine(scratch_, weighted({1, -1}, field_.known()));
  throw Divergence(fmt::format("{} is not finite; it changed fastest near {}", field_.name,
                               describe_worst_place(context_.space, scratch_)));
}

double ScalarEquation::damping(double time) {
  has_new_sink_ |= sink_.update(time);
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

ScalarEquation::ScalarEquation(const Context& context, const ScalarProblem& problem, Carried& field,
                               Characteristics* characteristics)
    : context_(context),
      problem_(problem),
      field_(field),
      mass_(operators::mass(context.space)),
      convection_(context, problem.name, characteristics,
                  gradients_at_inflows(context.problem, problem)),
      diffusivity_(context, problem.diffusivity),
      gain_(context, problem.source),
      sink_(context, problem.source.loss),
      values_(context.space, context.evaluator, given_values(problem)),
      load_(context.space, context.evaluator, flux_parts(problem, Part::load)),
      loss_(context.space, context.evaluator, flux_parts(problem, Part::loss)),
      solver_(context.space, context.algebra,
              {.capacity = {1},
               .diffusivity = diffusivity_.term(),
               .absorption = sink_.term(),
               .is_fixed = has_value(problem),
               .load = &load_,
               .loss = &loss_},
              context.problem.scalar),
      predicted_(context.space.field()),
      scratch_(context.space.field()) {}

}  // namespace weft::incompressible
