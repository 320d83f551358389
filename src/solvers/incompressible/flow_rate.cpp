#include "solvers/incompressible/flow_rate.hpp"

#include "elements/operators.hpp"
#include "mesh/geometry.hpp"
#include "simulation/on_elements/files.hpp"

namespace weft::incompressible {
namespace {

double length_along(int axis, const Space& space) {
  geometry::Bounds bounds = geometry::bounds_of(space.mesh().points);
  bounds.include_all_ranks(space.engine().ranks);
  return bounds.extent()[axis];
}

Field along(int axis, const Space& space, std::vector<double> values, double factor) {
  for (double& value : values) value *= factor;
  Field field = space.field(space.dimension());
  field.upload(values, axis * field.layout().stride());
  return field;
}

// A response that is a little stale does no harm, as for an eddy viscosity.
bool may_jump(const Problem& problem) {
  const auto drag =
      problem.drag ? problem.drag.components[0].depends_on() : expression::Variables{};
  return drag.time || drag.fields || problem.viscosity.components[0].depends_on().time;
}

}  // namespace

FlowRateControl::FlowRateControl(const Setting& setting, const FlowRate& wish,
                                 PoissonSolver& poisson, DiffusionSolver& viscous,
                                 const ElementOperator<double>& divergence,
                                 const ElementOperator<double>& gradient)
    : setting_(setting),
      wish_(wish),
      poisson_(poisson),
      viscous_(viscous),
      divergence_(divergence),
      gradient_(gradient),
      target_(wish.target.components),
      area_(setting.space.volume() / length_along(wish.axis, setting.space)),
      direction_(along(wish.axis, setting.space, std::vector(setting.space.nodes(), 1.0), 1)),
      shares_(along(wish.axis, setting.space, setting.space.mass(), 1 / setting.space.volume())),
      unit_pressure_(setting.space.field()),
      unit_velocity_(setting.space.field(setting.space.dimension())) {}

void FlowRateControl::prepare(double time) {
  const auto& [space, algebra, evaluator, problem] = setting_;
  if (!std::isfinite(target(time)))
    throw InputError(wish_.target.place, "it is not finite at the start", "mend the expression");

  Field source = space.field();
  divergence_.add(source, 1, direction_);
  poisson_.solve_once(unit_pressure_, source, 1e-12 * area_);

  Field load = space.field(space.dimension());
  load_unit_force(load);
  if (algebra.dot(load, direction_) > 1e-4 * space.volume()) return;
  throw InputError(wish_.target.place, fmt::format("no flow can pass along {}", "xyz"[wish_.axis]),
                   "make the mesh periodic along that axis, or open at both ends");
}

// (v, direction - ∇p)
void FlowRateControl::load_unit_force(Field& load) const {
  setting_.algebra.combine(load, {setting_.space.volume() * shares_});
  gradient_.add(load, -1, unit_pressure_);
}

double FlowRateControl::target(double time) const {
  double value = 0;
  target_({}, time, std::span(&value, 1));
  return wish_.is_volume ? value / area_ : value;
}

void FlowRateControl::add_force(Field& predicted) const {
  setting_.algebra.combine(predicted, {1.0 * predicted, force_ * direction_});
}

void FlowRateControl::add_mean_flow(Field& velocity, double time) const {
  setting_.algebra.combine(velocity, {1.0 * velocity, target(time) * direction_});
}

void FlowRateControl::correct(Field& velocity, Field& pressure, const Step& step, Field& scratch) {
  const auto timed = setting_.space.engine().timers.scope("flow rate");
  const Algebra& algebra = setting_.algebra;
  if (std::exchange(unit_rate_, step.difference.rate) != step.difference.rate ||
      may_jump(setting_.problem)) {
    load_unit_force(scratch);
    unit_velocity_.zero();
    viscous_.solve_closely(unit_velocity_, scratch, unit_rate_);
  }
  const std::vector<double> means = algebra.dots(shares_, {&velocity, &unit_velocity_});
  const double change = (target(step.next_time) - means[0]) / means[1];
  algebra.combine(velocity, {1.0 * velocity, change * unit_velocity_});
  algebra.combine(pressure, {1.0 * pressure, change * unit_pressure_});
  force_ += change;
}

void FlowRateControl::save(CheckpointWriter& checkpoint) const {
  checkpoint.write_reals("flow_rate.state",
                         std::array<double, 3>{1.0 * wish_.axis, force_, unit_rate_});
  save_field(checkpoint, "flow_rate.response", setting_.space, unit_velocity_);
}

void FlowRateControl::restore(const CheckpointReader& checkpoint) {
  if (!checkpoint.has("flow_rate.state")) return;
  const std::vector<double> state = checkpoint.read_reals("flow_rate.state");
  if (state.at(0) != wish_.axis) return;
  force_ = state.at(1);
  unit_rate_ = state.at(2);
  restore_field(checkpoint, "flow_rate.response", setting_.space, unit_velocity_);
}

}  // namespace weft::incompressible
