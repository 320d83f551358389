#include "solvers/incompressible/stepper.hpp"

#include "solvers/incompressible/eddy_viscosity.hpp"

namespace weft::incompressible {
namespace {

constexpr double safe_cfl_with_substeps = 5;
constexpr double usual_cfl_with_substeps = 2;
// Extrapolation at third order is stable up to 0.63 for a frequency, and 0.95 for a decay.
constexpr double stable_phase = 0.5;

}  // namespace

bool Stepper::advance(Flow& flow, const Steps& steps, Solves& solves) {
  if (steps.follows_switch()) {  // The earlier values are on the other side of a kink.
    flow.steps.clear();
    flow.age = 0;
    accuracy_.start_anew();
  }
  const Step step(flow, context_.problem.time_order, steps);
  if (characteristics_) characteristics_->follow(flow.velocity, step);
  if (momentum_) momentum_->predict(flow, step);
  for (auto& [i, equation] : scalars_)
    equation.predict(flow.scalars[i], flow.velocity.values[0], step);

  if (momentum_) momentum_->guess(flow, step);
  for (auto& [i, equation] : scalars_) equation.guess(flow.scalars[i], step);

  solves = {.scalars = std::vector<Convergence>(flow.scalars.size())};
  for (auto& [i, equation] : scalars_) solves.scalars[i] = equation.diffuse(flow.scalars[i], step);
  if (momentum_) solves += momentum_->solve(flow, step);

  const bool is_accepted = accuracy_.accepts(
      flow, step, solves, characteristics_ ? characteristics_->courant_rate() * step.size : 0,
      momentum_ ? &momentum_->coupling() : nullptr);
  end_step(flow, step, is_accepted);
  return is_accepted;
}

void Stepper::end_step(Flow& flow, const Step& step, bool is_accepted) {
  if (momentum_) momentum_->end_step(flow, is_accepted);
  for (const Carried& scalar : scalars_) flow.scalars[scalar.index].end_step(is_accepted);
  if (!is_accepted) return;
  update_eddy_viscosity(step.next_time);
  flow.steps.insert(flow.steps.begin(), step.size);
  if (flow.steps.size() == known_values) flow.steps.pop_back();
  flow.age += 1;
  accuracy_.watch_space(flow, step, momentum_.get());
}

void Stepper::update_eddy_viscosity(double time) {
  if (!model_) return;
  const auto timed = context_.space.engine().timers.scope("eddy viscosity");
  model_(eddy_viscosity_, time);
}

StepLimits Stepper::limits(const Flow& flow, double time) {
  const auto timed = context_.space.engine().timers.scope("CFL number");
  StepLimits limits{.courant_rate = courant_rate_(flow.velocity.values[0])};
  if (characteristics_) {
    limits.safe_cfl = safe_cfl_with_substeps;
    limits.usual_cfl = usual_cfl_with_substeps;
  }
  const Problem& problem = context_.problem;
  const double stiffness = stiffness_ ? stiffness_(time, {})[0] : *problem.stiffness.constant();
  const double filter_rate = problem.filter ? problem.filter->rate : 0;
  limits.largest_step = stable_phase / std::max(stiffness, filter_rate);
  limits.cause =
      stiffness > filter_rate ? "the force and the sources" : "the filter's rate and the scheme";
  limits.first_step = [this, time, stiffness] {
    return std::min(first_step(time), 0.1 / stiffness);
  };
  accuracy_.report(limits);
  if (momentum_) momentum_->limit(limits, flow, time);
  return limits;
}

double Stepper::first_step(double time) {
  double step = momentum_ ? momentum_->first_step(time) : unlimited;
  for (auto& [i, equation] : scalars_) step = std::min(step, 0.1 / equation.damping(time));
  return std::min(step, accuracy_.first_step(time));
}

Checks Stepper::checks(const Flow& flow) {
  Checks checks;
  accuracy_.report(checks, flow, momentum_.get());
  return checks;
}

void Stepper::prepare(double time) {
  update_eddy_viscosity(time);
  if (momentum_) momentum_->prepare(time);
  for (auto& [i, equation] : scalars_) equation.check_inputs(time);
}

void Stepper::save(CheckpointWriter& checkpoint) {
  accuracy_.save(checkpoint);
  if (momentum_) momentum_->save(checkpoint);
  for (auto& [i, equation] : scalars_)
    save_escalation(checkpoint, context_.problem.scalars[i].name, equation.escalation());
}

void Stepper::restore(const CheckpointReader& checkpoint) {
  accuracy_.restore(checkpoint);
  if (momentum_) momentum_->restore(checkpoint);
  for (auto& [i, equation] : scalars_)
    restore_escalation(checkpoint, context_.problem.scalars[i].name, equation.escalation());
}

Stepper::Stepper(const Context& context, const input::Value& time)
    : context_(context), courant_rate_(context.space, context.algebra), accuracy_(context, time) {
  const auto& [space, algebra, evaluator, problem] = context;
  if (problem.eddy_viscosity) {
    filter_width_ = {space.device(), space.layout(), filter_widths(space)};
    eddy_viscosity_ = space.field();
    evaluator.add_field(filter_width_name, filter_width_);
    evaluator.add_field(eddy_viscosity_name, eddy_viscosity_);
    model_ = evaluator.prepare_assignment(problem.eddy_viscosity.components);
  }
  if (problem.follows_characteristics)
    characteristics_ = std::make_unique<Characteristics>(context, courant_rate_);
  if (!problem.is_frozen)
    momentum_ = std::make_unique<MomentumEquation>(context, courant_rate_, characteristics_.get());
  for (std::size_t i = 0; i < problem.scalars.size(); ++i) {
    if (!problem.scalars[i].is_frozen) scalars_.emplace_back(i, context, characteristics_.get());
  }
  if (!problem.stiffness.constant())
    stiffness_ =
        evaluator.prepare_reduction({problem.stiffness}, expression::Reduction::maximum, "");
}

}  // namespace weft::incompressible
