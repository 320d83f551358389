// Solves (∇v, diffusivity ∇u) + rate (v, u) + absorption u = b: one implicit step of diffusion.
#pragma once

#include "elements/space/boundary.hpp"
#include "elements/solvers/diffusion.kernel.hpp"
#include "elements/operators/element_operator.hpp"
#include "elements/solvers/low_order.hpp"
#include "elements/solvers/solve_options.hpp"
#include "elements/solvers/tensor_solver.hpp"
#include "linear/escalation.hpp"

namespace weft {

struct Diffusion {
  int components = 1;
  double diffusivity = 1;
  // A local field that multiplies the diffusivity, and its mean at each node. A vector then feels
  // the full stress, with ∇u + ∇uᵀ in place of ∇u.
  const Field* varying = nullptr;
  const Field* mean_varying = nullptr;
  const Field* absorption = nullptr;  // At each node, already weighted by its volume or area.
};

// All members are collective. The components are solved together, as sliding nodes couple them.
class DiffusionSolver {
 public:
  DiffusionSolver(Space& space, const Algebra& algebra, const Diffusion& diffusion,
                  const ConstrainedNodes& constrained, const SolveOptions& options);
  DiffusionSolver(const DiffusionSolver&) = delete;
  DiffusionSolver& operator=(const DiffusionSolver&) = delete;

  // Before a step's solves. `has_changed` is of the Diffusion's fields.
  void update(double rate, bool has_changed);
  // `u` comes in as a guess that meets its boundary conditions, and b is used up. The tolerance is
  // relative to the change from `previous`, node by node.
  Convergence solve(Field& u, Field& b, const Field& previous) {
    return solve(u, b, previous, options_);
  }
  // From zero, for a right-hand side of another scale than the usual, to which no absolute
  // tolerance applies.
  Convergence solve_once(Field& u, Field& b);

  [[nodiscard]] bool needs_guess() const { return !direct_ || !direct_->is_free(); }
  [[nodiscard]] Escalation& escalation() { return escalation_; }

 private:
  Convergence solve(Field& u, Field& b, const Field& previous, const SolveOptions& options);
  [[nodiscard]] std::array<double, 4> judge(const Field& residual, const Field& guess,
                                            const Field& previous) const;
  [[nodiscard]] Size weighted_norm() const;
  [[nodiscard]] HelmholtzTerms terms_at(double rate) const;
  template <class Real>
  AddProduct<Real> product(const ConstrainedNodes& constrained, const Vector<Real>* varying) const;
  template <class Real>
  std::shared_ptr<Vector<Real>> inverse_diagonal(Vector<Real>* weights = nullptr);
  template <class Real>
  Precondition<Real> preconditioner();
  std::unique_ptr<KrylovSolver> make_method(const ConstrainedNodes& constrained);
  [[nodiscard]] std::unique_ptr<KrylovSolver> judged(std::unique_ptr<KrylovSolver> krylov) const;

  Space& space_;
  const Algebra& algebra_;
  Diffusion diffusion_;
  SolveOptions options_;
  double rate_ = 0;
  double mass_norm_;
  std::optional<Vector<float>> varying_single_;
  std::vector<std::function<void()>> update_diagonals_;
  Vector<float> weights_;
  std::shared_ptr<Vector<float>> inverse_;
  Kernel<kernel::JudgeGuess> judge_;
  AddProduct<double> add_product_;
  std::unique_ptr<TensorSolver> direct_;
  std::unique_ptr<KrylovSolver> krylov_;  // If there is none, and the low order is not asked for.
  LowOrder low_order_;
  Escalation escalation_;
};

}  // namespace weft
