// ∂u/∂t + u·∇u = -∇p + ∇·(ν (∇u + ∇uᵀ)) - drag u + force, with ∇·u = 0.
#pragma once

#include "solvers/incompressible/convection.hpp"
#include "solvers/incompressible/flow_rate.hpp"
#include "solvers/incompressible/gain.hpp"

namespace weft::incompressible {

// All members are collective.
class MomentumEquation {
 public:
  MomentumEquation(const Context& context, CourantRate& courant_rate,
                   Characteristics* characteristics);

  // A step is these four. After the second, expressions see the extrapolated velocity. The third
  // throws Divergence.
  void predict(Flow& flow, const Step& step);
  void guess(Flow& flow, const Step& step);
  Solves solve(Flow& flow, const Step& step);
  void end_step(Flow& flow, bool is_accepted);

  // Adds what the boundaries ask of the step.
  void limit(StepLimits& limits, const Flow& flow, double time);
  // What the force asks of the first step.
  double first_step(double time);
  // Below this, a fluid counts as held at rest by its force.
  [[nodiscard]] double parasitic_speed(const Flow& flow) const;
  // Throws an InputError for a force, a coefficient or a condition that is amiss at this time.
  void prepare(double time);

  void constrain_pressure(Field& pressure) { stokes_.poisson().constrain(pressure); }
  [[nodiscard]] bool fixes_pressure() { return !stokes_.poisson().is_singular(); }
  [[nodiscard]] Coupling& coupling() { return coupling_; }
  // What it remembers from one step to the next. `restore` follows `prepare`.
  void save(CheckpointWriter& checkpoint);
  void restore(const CheckpointReader& checkpoint);

 private:
  Solves solve_linear(Flow& flow, const Step& step, Field& load);
  Solves split(Flow& flow, const Step& step, const Load& load);
  void set_outflow_pressure(Flow& flow, const Step& step);
  [[noreturn]] void diverge(const char* field, const Field& velocity) const;

  Context context_;
  Space& space_ = context_.space;
  const Algebra& algebra_ = context_.algebra;
  const Problem& problem_ = context_.problem;
  CourantRate& courant_rate_;
  FlowConditions conditions_;
  Convection convection_;
  Gain force_;
  Stokes stokes_;
  Coupling coupling_;
  std::optional<FlowRateControl> flow_rate_;

  Field predicted_;  // The right-hand side, without pressure, viscosity, drag or force.
  Field mean_force_;
  Field first_load_;     // For a problem that is nonlinear.
  Field last_pressure_;  // That the step began with; between steps, the one before.
  Field earlier_pressure_;
};

}  // namespace weft::incompressible
