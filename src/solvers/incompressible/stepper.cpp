#include "solvers/incompressible/stepper.hpp"

#include "solvers/incompressible/eddy_viscosity.hpp"

namespace weft::incompressible {
namespace {

constexpr double safe_cfl_with_substeps = 5;

}  // namespace

std::vector<Convergence> Stepper::advance(Flow& flow, const Step& step) {
  const std::size_t count = scalars_.size();
  if (characteristics_) characteristics_->follow(flow.velocity, step);
  if (momentum_) momentum_->predict(flow, step);
  for (std::size_t i = 0; i < count; ++i) {
    scalars_[i].predict(flow.scalars[i], flow.velocity.values[0], step);
  }

  std::vector<Convergence> solves(2 + count);
  for (std::size_t i = 0; i < count; ++i) scalars_[i].guess(flow.scalars[i], step);
  for (std::size_t i = 0; i < count; ++i)
    solves[2 + i] = scalars_[i].diffuse(flow.scalars[i], step);
  if (momentum_) std::ranges::copy(momentum_->solve(flow, step), solves.begin());

  update_eddy_viscosity(step.next_time);
  flow.steps.insert(flow.steps.begin(), step.ages[0]);
  if (flow.steps.size() == flow.velocity.values.size()) flow.steps.pop_back();
  return solves;
}

void Stepper::update_eddy_viscosity(double time) {
  if (!model_) return;
  const auto timed = setting_.space.engine().timers.scope("eddy viscosity");
  model_(eddy_viscosity_, time);
}

StepLimits Stepper::limits(const Flow& flow, double time) {
  const auto timed = setting_.space.engine().timers.scope("CFL number");
  StepLimits limits{.courant_rate = courant_rate_(flow.velocity.values[0])};
  if (characteristics_) limits.safe_cfl = safe_cfl_with_substeps;
  if (const auto& filter = setting_.problem.filter) limits.largest_step = 0.5 / filter->rate;
  if (momentum_) momentum_->limit(limits, flow, time);
  return limits;
}

void Stepper::prepare(double time) {
  update_eddy_viscosity(time);
  if (momentum_) momentum_->prepare(time);
  for (ScalarEquation& scalar : scalars_) scalar.check_inputs(time);
}

Stepper::Stepper(const Setting& setting)
    : setting_(setting), courant_rate_(setting.space, setting.algebra) {
  const auto& [space, algebra, evaluator, problem] = setting;
  if (problem.eddy_viscosity) {
    filter_width_ = {space.device(), space.layout(), filter_widths(space)};
    eddy_viscosity_ = space.field();
    evaluator.add_field(filter_width_name, filter_width_);
    evaluator.add_field(eddy_viscosity_name, eddy_viscosity_);
    model_ = evaluator.prepare_assignment(problem.eddy_viscosity.components);
  }
  if (problem.follows_characteristics)
    characteristics_ = std::make_unique<Characteristics>(setting, courant_rate_);
  if (!problem.is_frozen)
    momentum_ = std::make_unique<MomentumEquation>(setting, courant_rate_, characteristics_.get());
  for (const ScalarProblem& scalar : problem.scalars) {
    scalars_.emplace_back(setting, scalar, characteristics_.get());
  }
}

}  // namespace weft::incompressible
