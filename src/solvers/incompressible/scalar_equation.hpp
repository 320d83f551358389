// ∂T/∂t + u·∇T = ∇·(κ ∇T) + source, for one scalar.
#pragma once

#include "elements/solvers/diffusion.hpp"
#include "solvers/incompressible/coefficient.hpp"
#include "solvers/incompressible/convection.hpp"
#include "solvers/incompressible/gain.hpp"

namespace weft::incompressible {

// All members are collective.
class ScalarEquation {
 public:
  ScalarEquation(const Context& context, const ScalarProblem& problem,
                 Characteristics* characteristics);

  // A step is these three. After the second, expressions see the scalar's extrapolated value.
  void predict(History& scalar, const Field& velocity, const Step& step);
  void guess(History& scalar, const Step& step);
  // Throws Divergence.
  Convergence diffuse(History& scalar, const Step& step);

  // Throws an InputError for a source, a diffusivity or a condition that is amiss at this time.
  void check_inputs(double time);
  // The fastest rate at which its source damps it.
  double damping(double time);
  [[nodiscard]] Escalation& escalation() { return solver_.escalation(); }

 private:
  void update_coefficients(const Step& step);

  Context context_;
  const ScalarProblem& problem_;
  std::shared_ptr<Field> mass_;
  Convection convection_;
  Coefficient diffusivity_;
  Gain gain_;
  Coefficient sink_;  // The loss of its source.
  ConstrainedNodes fixed_;
  GivenValues values_;
  // A flux κ g that falls as the scalar rises is split into  load - loss × scalar,  the last
  // implicit.
  BoundaryLoad load_;
  BoundaryLoad loss_;
  Field absorption_;  // That loss, and the sink's.
  bool has_absorbed_ = false;
  DiffusionSolver solver_;
  Field predicted_;
  Field scratch_;
};

}  // namespace weft::incompressible
