// Solves (∇v, diffusivity ∇u) + rate (v, u) + absorption u = b: one implicit step of diffusion.
#pragma once

#include "elements/boundary.hpp"
#include "elements/diffusion.kernel.hpp"
#include "elements/element_operator.hpp"
#include "elements/solve_options.hpp"
#include "elements/tensor_solver.hpp"

namespace weft {

// Its fields are read anew at each solve.
struct Diffusion {
  int components = 1;
  double diffusivity = 1;
  // Multiplies the diffusivity. A vector then feels the full stress, with ∇u + ∇uᵀ in place of ∇u.
  const Field* varying = nullptr;
  const Field* absorption = nullptr;  // At each node, already weighted by its volume or area.
};

// All members are collective. The components are solved together, as sliding nodes couple them.
class DiffusionSolver {
 public:
  DiffusionSolver(Space& space, const Algebra& algebra, const Diffusion& diffusion,
                  const ConstrainedNodes& constrained, const SolveOptions& options);
  DiffusionSolver(const DiffusionSolver&) = delete;
  DiffusionSolver& operator=(const DiffusionSolver&) = delete;

  // `u` comes in as a guess that meets its boundary conditions, and b is used up.
  Convergence solve(Field& u, Field& b, double rate) { return solve(u, b, rate, options_); }
  // For a right-hand side of another scale than the usual, to which no absolute tolerance applies.
  Convergence solve_closely(Field& u, Field& b, double rate) {
    return solve(u, b, rate, {.tolerance = options_.tolerance});
  }
  [[nodiscard]] bool needs_guess() const { return !direct_ || !direct_->is_free(); }

 private:
  Convergence solve(Field& u, Field& b, double rate, const SolveOptions& options);
  template <class Real>
  AddProduct<Real> product(const ConstrainedNodes& constrained, const Vector<Real>* varying) const;
  template <class Real>
  std::shared_ptr<Vector<Real>> inverse_diagonal();
  template <class Real>
  Precondition<Real> preconditioner();
  std::unique_ptr<KrylovSolver> make_method(const ConstrainedNodes& constrained);

  Space& space_;
  const Algebra& algebra_;
  Diffusion diffusion_;
  SolveOptions options_;
  double rate_ = 0;
  std::optional<Vector<float>> varying_single_;
  std::function<void()> update_diagonal_ = [] {};
  AddProduct<double> add_product_;
  std::unique_ptr<TensorSolver> direct_;
  std::unique_ptr<KrylovSolver> krylov_;  // If there is none.
};

}  // namespace weft
