// Finds, at each step, the uniform force that keeps up a given flow rate.
#pragma once

#include "elements/diffusion.hpp"
#include "elements/poisson.hpp"
#include "expression/host_function.hpp"
#include "solvers/incompressible/flow.hpp"

namespace weft::incompressible {

// A step's implicit part is linear. So it is taken with the last step's force, and then gets as
// much of its response to a unit force as the flow rate lacks. All members are collective.
class FlowRateControl {
 public:
  FlowRateControl(const Setting& setting, const FlowRate& wish, PoissonSolver& poisson,
                  DiffusionSolver& viscous, const ElementOperator<double>& divergence,
                  const ElementOperator<double>& gradient);

  // Before the first step. Throws an InputError if no flow can pass along the axis.
  void prepare(double time);
  void add_force(Field& predicted) const;
  void add_mean_flow(Field& velocity, double time) const;
  // `scratch` is a vector, and is overwritten.
  void correct(Field& velocity, Field& pressure, const Step& step, Field& scratch);

  void save(CheckpointWriter& checkpoint) const;
  void restore(const CheckpointReader& checkpoint);

 private:
  void load_unit_force(Field& load) const;
  [[nodiscard]] double target(double time) const;

  Setting setting_;
  const FlowRate& wish_;
  PoissonSolver& poisson_;
  DiffusionSolver& viscous_;
  const ElementOperator<double>& divergence_;
  const ElementOperator<double>& gradient_;
  expression::HostFunction target_;
  double area_;  // The volume over its length along the axis.

  Field direction_;
  Field shares_;  // Its dot product with a velocity is the mean along the axis.
  Field unit_pressure_;
  Field unit_velocity_;
  double unit_rate_ = 0;  // Of the backward difference that this is the response for.
  double force_ = 0;
};

}  // namespace weft::incompressible
