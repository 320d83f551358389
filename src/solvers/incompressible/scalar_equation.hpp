// ∂T/∂t + u·∇T = ∇·(κ ∇T) + source, for one scalar.
#pragma once

#include "elements/solvers/helmholtz.hpp"
#include "solvers/incompressible/coefficient.hpp"
#include "solvers/incompressible/convection.hpp"
#include "solvers/incompressible/gain.hpp"

namespace weft::incompressible {

// All members are collective.
class ScalarEquation {
 public:
  ScalarEquation(const Context& context, const ScalarProblem& problem, Carried& field,
                 Characteristics* characteristics);

  // A step is these three. After the second, expressions see the scalar's extrapolated value. The
  // third throws Divergence.
  void convect(const Field& velocity, const Step& step);
  void extrapolate(const Step& step);
  void diffuse(const Step& step);

  // Throws an InputError for a source, a diffusivity or a condition that is amiss at this time.
  void check_inputs(double time);
  // The fastest rate at which its source damps it.
  double damping(double time);
  [[nodiscard]] const Carried& field() const { return field_; }
  [[nodiscard]] HelmholtzSolver& solver() { return solver_; }

 private:
  Context context_;
  const ScalarProblem& problem_;
  Carried& field_;
  std::shared_ptr<Field> mass_;
  Convection convection_;
  Coefficient diffusivity_;
  Gain gain_;
  Coefficient sink_;  // The loss of its source.
  GivenValues values_;
  // A flux κ g that falls as the scalar rises is split into  load - loss × scalar,  the last
  // implicit.
  BoundaryLoad load_;
  BoundaryLoad loss_;
  bool has_new_sink_ = false;
  HelmholtzSolver solver_;
  Field predicted_;
  Field scratch_;
};

}  // namespace weft::incompressible
