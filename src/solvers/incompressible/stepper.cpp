#include "solvers/incompressible/stepper.hpp"

#include "solvers/incompressible/case/eddy_viscosity.hpp"

namespace weft::incompressible {
namespace {

constexpr double safe_cfl_with_substeps = 5;
constexpr double usual_cfl_with_substeps = 2;
// Extrapolation at third order is stable up to 0.63 for a frequency, and 0.95 for a decay.
constexpr double stable_phase = 0.5;

}  // namespace

// Velocity-correction splitting (Karniadakis, Israeli and Orszag 1991).
bool Stepper::advance(const Steps& steps) {
  const Step step = begin_step(steps);
  predict(step);
  for (ScalarEquation& scalar : scalars_) scalar.diffuse(step);
  for (int pass = 1; pass <= passes_; ++pass) {
    momentum_->add_forces(step, pass == passes_);
    momentum_->solve_pressure(step);
    momentum_->correct_velocity(step);
  }
  return end_step(step);
}

Step Stepper::begin_step(const Steps& steps) {
  if (steps.follows_switch()) {  // The earlier values are on the other side of a kink.
    flow_.steps.clear();
    flow_.age = 0;
    accuracy_.start_anew();
  }
  return {flow_, context_.problem.time_order, steps};
}

// All fields are carried from their known values before any is extrapolated to the new time.
void Stepper::predict(const Step& step) {
  if (characteristics_) characteristics_->follow(flow_.velocity, step);
  if (momentum_) momentum_->convect(step);
  for (ScalarEquation& scalar : scalars_) scalar.convect(flow_.velocity.now(), step);

  if (momentum_) momentum_->extrapolate(step);
  for (ScalarEquation& scalar : scalars_) scalar.extrapolate(step);
}

bool Stepper::end_step(const Step& step) {
  const double substeps_cfl = characteristics_ ? characteristics_->courant_rate() * step.size : 0;
  const bool is_accepted =
      accuracy_.accepts(flow_, step, substeps_cfl, momentum_ ? &momentum_->coupling() : nullptr);
  if (momentum_) momentum_->end_step(is_accepted);
  for (const ScalarEquation& scalar : scalars_) scalar.field().end_step(is_accepted);
  if (!is_accepted) return false;

  update_eddy_viscosity(step.next_time);
  flow_.steps.insert(flow_.steps.begin(), step.size);
  if (flow_.steps.size() == known_values) flow_.steps.pop_back();
  flow_.age += 1;
  accuracy_.watch_space(flow_, step, momentum_.get());
  return true;
}

void Stepper::update_eddy_viscosity(double time) {
  if (!model_) return;
  const auto timed = context_.space.engine().timers.scope("eddy viscosity");
  model_(eddy_viscosity_, time);
}

StepLimits Stepper::limits(double time) {
  const auto timed = context_.space.engine().timers.scope("CFL number");
  StepLimits limits{.courant_rate = courant_rate_(flow_.velocity.now())};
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
  if (momentum_) momentum_->limit(limits, time);
  return limits;
}

double Stepper::first_step(double time) {
  double step = momentum_ ? momentum_->first_step(time) : unlimited;
  for (ScalarEquation& scalar : scalars_) step = std::min(step, 0.1 / scalar.damping(time));
  return std::min(step, accuracy_.first_step(time));
}

Checks Stepper::checks() {
  Checks checks;
  accuracy_.report(checks, flow_, momentum_.get());
  return checks;
}

void Stepper::prepare(double time) {
  if (context_.problem.is_frozen) {
    for (Field& earlier : flow_.velocity.values.subspan(1)) earlier.copy_from(flow_.velocity.now());
  }
  update_eddy_viscosity(time);
  if (momentum_) momentum_->prepare(time);
  for (ScalarEquation& scalar : scalars_) scalar.check_inputs(time);
}

Stepper::Stepper(const Context& context, Flow& flow, const input::Value& time)
    : context_(context),
      flow_(flow),
      courant_rate_(context.space, context.algebra),
      accuracy_(context, time) {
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
  if (!problem.is_frozen) {
    momentum_ =
        std::make_unique<MomentumEquation>(context, flow, courant_rate_, characteristics_.get());
    passes_ = problem.is_nonlinear ? 2 : 1;
  }
  for (std::size_t i = 0; i < problem.scalars.size(); ++i) {
    if (!problem.scalars[i].is_frozen)
      scalars_.emplace_back(context, problem.scalars[i], flow.scalars[i], characteristics_.get());
  }
  if (!problem.stiffness.constant())
    stiffness_ =
        evaluator.prepare_reduction({problem.stiffness}, expression::Reduction::maximum, "");
}

}  // namespace weft::incompressible
