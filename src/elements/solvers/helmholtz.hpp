// Solves a Helmholtz problem again and again as its right side and its terms change.
#pragma once

#include <algorithm>

#include "elements/solvers/extruded/extruded_solver.hpp"
#include "elements/solvers/helmholtz.kernel.hpp"
#include "elements/solvers/helmholtz_operator.hpp"
#include "elements/solvers/lines/step_lines.hpp"
#include "elements/solvers/multigrid.hpp"
#include "elements/solvers/solve_options.hpp"
#include "elements/solvers/tensor_solver.hpp"
#include "linear/escalation.hpp"
#include "linear/projection.hpp"
#include "mesh/quality.hpp"

namespace weft {

// A box with uniform terms is solved directly, and so is Poisson's equation on a 2D or an extruded
// mesh. Otherwise a Krylov method is preconditioned by multigrid over the orders for Poisson's
// equation, and by the diagonal or by lines for a step in time. What is too hard for those goes to
// multigrid on linear elements. All members are collective.
class HelmholtzSolver {
 public:
  HelmholtzSolver(Space& space, const Algebra& algebra, HelmholtzProblem problem,
                  const SolveOptions& options);
  HelmholtzSolver(const HelmholtzSolver&) = delete;
  HelmholtzSolver& operator=(const HelmholtzSolver&) = delete;

  // Before the first solve, and whenever the time, the rate or a term has changed.
  // `has_changed` is of the terms' fields.
  void update(double time, double rate, bool has_changed);

  struct Goal {
    // With a capacity, the tolerance is relative to the change from this, node by node. Without, it
    // is relative to the right side, and a residual of `rounding` is always enough.
    const Field* previous = nullptr;
    Later<double> rounding = [] { return 0.0; };
    bool takes_load = true;
    double tightening = 1;  // A factor on the tolerance, with a capacity.
  };
  // `u` comes in as a guess that meets its Dirichlet conditions, and b is used up.
  Convergence solve(Field& u, Field& b, const Goal& goal);
  // The response to b alone: from zero, without the load, neither using nor changing the history,
  // and to no absolute tolerance, as b may be of another scale than the usual.
  Convergence respond(Field& u, Field& b, double rounding = 0);

  // Completes a u that has only its Dirichlet values, for a steady problem without any source.
  Convergence extend(Field& u);

  // The rest is for Poisson's equation, whose solutions have a mean of zero in each chamber without
  // a fixed boundary. This makes a field so, and zero where it is held.
  void constrain(Field& u) const;
  // Clears b where u is held. Its sum over a sealed chamber is taken for an even source.
  void make_solvable(Field& b) const;
  // The residual that the rounding of this solution leaves.
  [[nodiscard]] double rounding_of(const Field& u) const { return rounding_later(u)(); }
  [[nodiscard]] Later<double> rounding_later(const Field& u) const;
  // Roughly, for a diffusivity that is not a field, and for a solvable b.
  void estimate(Field& u, const Field& b);

  [[nodiscard]] bool is_singular() const {
    return problem_.is_poisson() && std::ranges::count(problem_.is_fixed, true) == 0;
  }
  [[nodiscard]] bool needs_guess() const { return !direct_ || !direct_->is_free(); }
  [[nodiscard]] const ConstrainedNodes& constrained() const { return operator_.constrained(); }
  // These two are all that it remembers from one solve to the next.
  [[nodiscard]] Escalation& escalation() { return escalation_; }
  [[nodiscard]] Projection& history() { return projection_; }

 private:
  struct Sealed {
    Field ones;
    Field mass;
    double volume = 0;
  };
  using Solve = std::function<Convergence(Field& u, Field& b, double target)>;

  Convergence solve_steady(Field& u, Field& b, const Later<double>& rounding);
  std::optional<Convergence> solve_outright(Field& u, const Field& b, double norm, double target);
  [[nodiscard]] bool may_solve_outright() const;
  Convergence solve_step(Field& u, Field& b, const Field& previous, const SolveOptions& options);
  [[nodiscard]] std::array<double, 4> judge(const Field& residual, const Field& guess,
                                            const Field& previous) const;
  [[nodiscard]] TensorSolver::System system(const AddProduct<double>& product) const {
    return {operator_.diffusivity(), operator_.mass_factor(), product};
  }

  // In helmholtz_methods.cpp.
  void choose_methods();
  [[nodiscard]] int patience() const;
  template <class Real>
  Precondition<Real> preconditioner();
  std::unique_ptr<KrylovSolver> make_method(bool plain);
  std::unique_ptr<KrylovSolver> make_stronger();
  [[nodiscard]] std::unique_ptr<KrylovSolver> judged(std::unique_ptr<KrylovSolver> krylov) const;
  [[nodiscard]] Size weighted_norm() const;
  [[nodiscard]] bool is_stretched() const;
  [[nodiscard]] const MeshQuality& quality() const;

  // In poisson_methods.cpp.
  void choose_for_poisson();
  void choose_extruded();
  void measure_extruded_rounding();
  // Than multigrid. If it `is_sure` to be, the two are not timed.
  bool is_faster(const std::string& name, bool is_sure, const Solve& direct);
  [[nodiscard]] Smoother usual_smoother() const;
  bool low_order_is_faster();
  void choose_smoother();
  [[nodiscard]] Choice by_time_to_solution(const std::string& name) const;
  // Solves for a random source, which is as strong in every mode, to lower it by `reduction`.
  Trial trial_of(const std::shared_ptr<Field>& source, double reduction, const Solve& method);

  Space& space_;
  const Algebra& algebra_;
  HelmholtzProblem problem_;
  SolveOptions options_;
  HelmholtzOperator operator_{space_, algebra_, problem_};
  AddProduct<double> product_ = operator_.product<double>();
  std::shared_ptr<Field> mass_;
  double time_ = 0;
  mutable std::optional<MeshQuality> quality_;
  double diagonal_norm_ = 0;  // Of the stiffness if it is steady, and else of the mass.

  // For a steady problem.
  std::optional<Constraints<double>> constraints_;
  std::vector<Sealed> sealed_;
  Field change_;
  AddProduct<double> plain_product_;
  std::unique_ptr<Multigrid> multigrid_;
  std::unique_ptr<ExtrudedSolver> extruded_;
  double extruded_rounding_ = 0;  // The share of a residual that it may leave.
  // For a step.
  Vector<float> weights_;
  std::shared_ptr<Vector<float>> inverse_;
  Kernel<kernel::JudgeGuess> judge_;
  std::optional<StepLines> lines_;

  std::unique_ptr<TensorSolver> direct_;
  std::unique_ptr<KrylovSolver> krylov_;  // Unless the direct solver or the low order does it all.
  LowOrder low_order_;
  Projection projection_;
  Escalation escalation_;
};

}  // namespace weft
