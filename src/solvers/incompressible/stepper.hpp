// Advances an incompressible flow and its scalars by one step.
#pragma once

#include <deque>

#include "solvers/incompressible/accuracy.hpp"
#include "solvers/incompressible/momentum.hpp"
#include "solvers/incompressible/scalar_equation.hpp"

namespace weft::incompressible {

// All members are collective.
class Stepper {
 public:
  // `time` is the case's table.
  Stepper(const Context& context, const input::Value& time);

  // Once the flow is set or restored. Throws an InputError for an input that is amiss at this time.
  void prepare(double time);
  // Tells whether the step was accurate enough to keep. Throws Divergence.
  bool advance(Flow& flow, const Steps& steps, Solves& solves);
  StepLimits limits(const Flow& flow, double time);
  // For a flow that has changed other than by a step.
  void update_eddy_viscosity(double time);

  Checks checks(const Flow& flow);
  // What it remembers from one step to the next. `restore` follows `prepare`.
  void save(CheckpointWriter& checkpoint);
  void restore(const CheckpointReader& checkpoint);

  // Null if the velocity is frozen.
  [[nodiscard]] MomentumEquation* momentum() const { return momentum_.get(); }

 private:
  // One that is not frozen.
  struct Carried {
    Carried(std::size_t number, const Context& context, Characteristics* characteristics)
        : index(number), equation(context, context.problem.scalars[number], characteristics) {}

    std::size_t index;
    ScalarEquation equation;
  };

  void end_step(Flow& flow, const Step& step, bool is_accepted);
  double first_step(double time);

  Context context_;
  CourantRate courant_rate_;
  Field filter_width_;
  Field eddy_viscosity_;
  Assignment model_;
  std::unique_ptr<Characteristics> characteristics_;
  std::unique_ptr<MomentumEquation> momentum_;
  std::deque<Carried> scalars_;
  expression::Probe stiffness_;  // Unless it is constant.
  Accuracy accuracy_;
};

}  // namespace weft::incompressible
