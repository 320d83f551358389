// ∂u/∂t + u·∇u = -∇p + ∇·(ν (∇u + ∇uᵀ)) - drag u + force, with ∇·u = 0.
#pragma once

#include "solvers/incompressible/coefficient.hpp"
#include "solvers/incompressible/drag.kernel.hpp"
#include "solvers/incompressible/flow_conditions.hpp"
#include "solvers/incompressible/flow_rate.hpp"
#include "solvers/incompressible/transport.hpp"

namespace weft::incompressible {

// All members are collective.
class MomentumEquation {
 public:
  MomentumEquation(const Setting& setting, CourantRate& courant_rate,
                   Characteristics* characteristics);

  // A step is these two. After the second, which throws Divergence, the velocity meets its boundary
  // conditions at the new time. It returns the pressure's solve and then the velocity's.
  void predict(Flow& flow, const Step& step);
  std::array<Convergence, 2> solve(Flow& flow, const Step& step);

  // Adds what the boundaries and the force ask of the step.
  void limit(StepLimits& limits, const Flow& flow, double time);
  // Throws an InputError for a force, a coefficient or a condition that is amiss at this time.
  void prepare(double time);

  void constrain_pressure(Field& pressure) const { poisson_.constrain(pressure); }
  [[nodiscard]] bool fixes_pressure() const { return !poisson_.is_singular(); }
  // What it remembers from one step to the next.
  void save(CheckpointWriter& checkpoint) const;
  void restore(const CheckpointReader& checkpoint);

 private:
  void update_coefficients(double time);
  void add_lagged_terms(Field& result, const Flow& flow, const Step& step);
  Convergence solve_pressure(Flow& flow, const Step& step);
  Convergence solve_velocity(const Flow& flow, const Step& step);
  void apply(Field& result, const ElementOperator<double>& weak_form, const Field& field) const;
  [[noreturn]] void diverge(const char* field, const Field& velocity) const;

  Setting setting_;
  Space& space_ = setting_.space;
  const Algebra& algebra_ = setting_.algebra;
  const Problem& problem_ = setting_.problem;
  Timers& timers_ = space_.engine().timers;
  CourantRate& courant_rate_;
  std::shared_ptr<Field> mass_;
  std::shared_ptr<Field> inverse_mass_;
  FlowConditions conditions_;
  Transport transport_;
  std::optional<Coefficient> viscosity_;  // Only for the full stress.
  std::optional<Coefficient> drag_;
  Field absorption_;
  Kernel<kernel::TakeDrag> take_drag_;
  bool has_lagged_terms_ = true;
  std::optional<ElementOperator<double>> curl_of_velocity_;
  std::optional<ElementOperator<double>> curl_of_vorticity_;
  ElementOperator<double> divergence_;
  ElementOperator<double> gradient_;
  std::optional<ElementOperator<double>> strain_along_;
  PoissonSolver poisson_;
  DiffusionSolver viscous_;
  std::optional<FlowRateControl> flow_rate_;
  double face_size_;  // The norm, over nodes, of the area that each stands for.

  Field predicted_;  // The right-hand side, without pressure, viscosity or drag.
  Field next_velocity_;
  Field vorticity_;
  Field scratch_;
  Field source_;
  Field lagged_;  // Scratch for a drag or a viscosity that varies.
  Field viscosity_slope_;
};

}  // namespace weft::incompressible
