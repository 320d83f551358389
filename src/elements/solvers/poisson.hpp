// Solves (∇v, mobility ∇p) = b again and again as b changes, with p held at its values on some
// boundaries. The mobility is rate / (rate + drag).
#pragma once

#include "elements/space/boundary.hpp"
#include "elements/solvers/diffusion.kernel.hpp"
#include "elements/operators/element_operator.hpp"
#include "elements/solvers/low_order.hpp"
#include "elements/solvers/multigrid.hpp"
#include "elements/solvers/solve_options.hpp"
#include "elements/solvers/tensor_solver.hpp"
#include "linear/escalation.hpp"
#include "linear/projection.hpp"

namespace weft {

// All members are collective.
class PoissonSolver {
 public:
  // In each chamber with no boundary fixed, solutions have a mean of zero. Any `drag` is a local
  // field.
  PoissonSolver(Space& space, const Algebra& algebra, const std::vector<bool>& is_fixed,
                const SolveOptions& options, const Field* drag = nullptr);
  PoissonSolver(const PoissonSolver&) = delete;
  PoissonSolver& operator=(const PoissonSolver&) = delete;

  // With a drag, before a step's solves.
  void update(double rate, bool drag_has_changed);
  // `p` comes in as the last solution with its new boundary values, and b is used up. A residual of
  // `rounding` is always enough.
  Convergence solve(Field& p, Field& b, double rounding = 0);
  // From zero, and neither using nor changing the history.
  Convergence solve_once(Field& p, Field& b, double rounding);
  // Makes a field zero where it is held, or gives it a mean of zero.
  void constrain(Field& p) const;

  // Clears b where p is held. Its sum over a sealed chamber is taken for an even source.
  void make_solvable(Field& b) const;
  // The residual that the rounding of this pressure leaves.
  [[nodiscard]] double rounding_of(const Field& p) const;
  // Roughly, for a mobility of 1, and for a solvable b.
  void estimate(Field& p, const Field& b);

  // A local field, if there is a drag.
  [[nodiscard]] const Field& mobility() const { return mobility_; }
  [[nodiscard]] Escalation& escalation() { return escalation_; }
  [[nodiscard]] bool is_singular() const { return is_singular_; }
  // The earlier changes of the solution, from which the next is guessed.
  [[nodiscard]] const Projection& history() const { return projection_; }
  [[nodiscard]] Projection& history() { return projection_; }

 private:
  struct Sealed {
    Field ones;
    Field mass;
    double volume = 0;
  };

  [[nodiscard]] std::vector<Sealed> find_sealed(const std::vector<bool>& is_fixed) const;
  [[nodiscard]] AddProduct<double> product() const;
  template <class Real>
  Precondition<Real> make_preconditioner(const std::vector<bool>& is_fixed);
  std::unique_ptr<KrylovSolver> make_method(const std::vector<bool>& is_fixed);
  std::unique_ptr<TensorSolver> choose_direct(const std::vector<bool>& is_fixed);
  void choose_smoother(const std::vector<bool>& is_fixed);
  [[nodiscard]] Choice by_time_to_solution(const std::string& name) const;
  // Solves for a random source, which is as strong in every mode, to lower it by `reduction`.
  using Solve = std::function<Convergence(Field& p, Field& b, double target)>;
  Trial trial_of(const std::shared_ptr<Field>& source, double reduction, const Solve& solve);
  void admit_drag(const std::vector<bool>& is_fixed);
  [[nodiscard]] HelmholtzTerms terms_at(double rate) const;

  Space& space_;
  const Algebra& algebra_;
  SolveOptions options_;
  bool is_singular_;
  const Field* drag_;
  Field mobility_;
  Kernel<kernel::Mobility> find_mobility_;
  double rate_ = 0;
  double diagonal_norm_;
  ElementOperator<double> laplacian_;
  std::optional<ElementOperator<double>> varying_;  // Once the tuner is done with the plain one.
  Constraints<double> constraints_;
  std::shared_ptr<Field> mass_;
  std::vector<Sealed> sealed_;
  Field change_;
  std::unique_ptr<Multigrid> multigrid_;
  std::unique_ptr<TensorSolver> direct_;
  Projection projection_;
  std::unique_ptr<KrylovSolver> krylov_;  // Unless the direct solver does it all.
  LowOrder low_order_;
  Escalation escalation_;
};

}  // namespace weft
