// Solves (∇v, ∇p) = b again and again as b changes, with p held at its values on some boundaries.
#pragma once

#include "elements/boundary.hpp"
#include "elements/element_operator.hpp"
#include "elements/multigrid.hpp"
#include "elements/solve_options.hpp"
#include "elements/tensor_solver.hpp"
#include "linear/projection.hpp"

namespace weft {

// All members are collective.
class PoissonSolver {
 public:
  // With no boundary fixed, solutions have a mean of zero.
  PoissonSolver(Space& space, const Algebra& algebra, const std::vector<bool>& is_fixed,
                const SolveOptions& options);
  PoissonSolver(const PoissonSolver&) = delete;
  PoissonSolver& operator=(const PoissonSolver&) = delete;

  // `p` comes in as the last solution with its new boundary values, and b is used up. A residual of
  // `rounding` is always enough.
  Convergence solve(Field& p, Field& b, double rounding = 0);
  // From zero, and neither using nor changing the history.
  Convergence solve_once(Field& p, Field& b, double rounding);
  // Makes a field zero where it is held, or gives it a mean of zero.
  void constrain(Field& p) const;

  [[nodiscard]] bool is_singular() const { return is_singular_; }
  // The earlier changes of the solution, from which the next is guessed.
  [[nodiscard]] const Projection& history() const { return projection_; }
  [[nodiscard]] Projection& history() { return projection_; }

 private:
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
  void make_solvable(Field& b) const;

  Space& space_;
  const Algebra& algebra_;
  SolveOptions options_;
  bool is_singular_;
  ElementOperator<double> laplacian_;
  Constraints<double> constraints_;
  std::shared_ptr<Field> mass_;
  Field ones_;
  Field change_;
  std::unique_ptr<Multigrid> multigrid_;
  std::unique_ptr<TensorSolver> direct_;
  Projection projection_;
  std::unique_ptr<KrylovSolver> krylov_;  // If there is no direct solver.
};

}  // namespace weft
