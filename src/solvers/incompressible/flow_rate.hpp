// Finds, at each step, the uniform force that keeps up a given flow rate.
#pragma once

#include "expression/host_function.hpp"
#include "solvers/incompressible/coupling.hpp"

namespace weft::incompressible {

// A step's implicit part is linear. So it is taken with the last step's force, and then gets as
// much of its response to a unit force as the flow rate lacks. All members are collective.
class FlowRateControl {
 public:
  FlowRateControl(const Context& context, const FlowRate& wish, Stokes& stokes, Coupling& coupling);

  // Before the first step. Throws an InputError if no flow can pass along the axis.
  void prepare(double time);
  void add_force(Field& predicted) const;
  void add_mean_flow(Field& velocity, double time) const;
  void correct(Field& velocity, Field& pressure, const Step& step);
  void end_step(bool is_accepted) {
    force_ = accepted_force_ = is_accepted ? force_ : accepted_force_;
  }

  void save(CheckpointWriter& checkpoint) const;
  void restore(const CheckpointReader& checkpoint);

 private:
  void respond(bool is_coupled);
  [[nodiscard]] double target(double time) const;

  Context context_;
  const FlowRate& wish_;
  Stokes& stokes_;
  Coupling& coupling_;
  expression::HostFunction target_;
  double area_;  // The volume over its length along the axis.

  Field direction_;
  Field shares_;  // Its dot product with a velocity is the mean along the axis.
  Field unit_pressure_;
  Field unit_velocity_;
  double unit_rate_ = 0;  // Of the backward difference that this is the response for.
  bool was_coupled_ = false;
  double force_ = 0;
  double accepted_force_ = 0;
};

}  // namespace weft::incompressible
