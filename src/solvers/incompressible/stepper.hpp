// Advances an incompressible flow and its scalars by one step.
#pragma once

#include <deque>

#include "solvers/incompressible/momentum.hpp"
#include "solvers/incompressible/scalar_equation.hpp"

namespace weft::incompressible {

// All members are collective.
class Stepper {
 public:
  explicit Stepper(const Setting& setting);

  // Once the flow is set or restored. Throws an InputError for an input that is amiss at this time.
  void prepare(double time);
  // Returns the solves of the pressure, the velocity and each scalar. Throws Divergence.
  std::vector<Convergence> advance(Flow& flow, const Step& step);
  StepLimits limits(const Flow& flow, double time);
  // For a flow that has changed other than by a step.
  void update_eddy_viscosity(double time);

  // Null if the velocity is frozen.
  [[nodiscard]] MomentumEquation* momentum() const { return momentum_.get(); }

 private:
  Setting setting_;
  CourantRate courant_rate_;
  Field filter_width_;
  Field eddy_viscosity_;
  Assignment model_;
  std::unique_ptr<Characteristics> characteristics_;
  std::unique_ptr<MomentumEquation> momentum_;
  std::deque<ScalarEquation> scalars_;
};

}  // namespace weft::incompressible
