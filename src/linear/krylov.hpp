// Iterative solvers for symmetric, positive systems.
#pragma once

#include <functional>
#include <memory>

#include "linear/algebra.hpp"

namespace weft {

// result += factor * A * x
template <class Real>
using AddProduct = std::function<void(Vector<Real>& result, double factor, const Vector<Real>& x)>;

// Approximates A⁻¹ residual, and need not be linear or symmetric. `norm` is about the residual's,
// so that work in single precision can stay in range.
template <class Real>
using Precondition =
    std::function<void(Vector<Real>& result, const Vector<Real>& residual, double norm)>;

template <class Real>
Precondition<Real> no_preconditioner() {
  return [](Vector<Real>& result, const Vector<Real>& residual, double) {
    result.copy_from(residual);
  };
}

// All components share `inverse`, which may change between solves.
template <class Real>
Precondition<Real> diagonal_preconditioner(Engine& engine,
                                           std::shared_ptr<const Vector<Real>> inverse) {
  return [algebra = VectorAlgebra<Real>(engine), inverse = std::move(inverse)](
             Vector<Real>& result, const Vector<Real>& residual, double) {
    algebra.weigh(result, *inverse, residual);
  };
}

template <class Real>
struct LinearSystem {
  Layout layout;
  AddProduct<Real> add_product;
  Precondition<Real> precondition;
};

struct Convergence {
  int iterations = 0;
  double residual = 0;    // Not finite if the problem was not.
  bool was_hard = false;  // The usual method was too slow for it.
  bool has_failed = false;
  double error = 0;  // About the root mean square of what the residual leaves in the solution.

  // Adds a later solve for the same unknowns.
  Convergence& operator+=(const Convergence& later) {
    *this = {iterations + later.iterations, later.residual, was_hard || later.was_hard,
             has_failed || later.has_failed, later.error};
    return *this;
  }
};

inline constexpr int most_iterations = 2000;
// The squares of a smaller residual would underflow.
inline constexpr double least_norm = 1e-120;

template <class Real>
class Krylov {
 public:
  virtual ~Krylov() = default;
  // Improves x, whose residual is given and is used up, until that has a norm of `target` or less.
  virtual Convergence solve(Vector<Real>& x, Vector<Real>& residual, double target) = 0;
  // For a caller who knows the size of the residual, in the norm that the method takes.
  virtual Convergence solve_from(double /*size*/, Vector<Real>& x, Vector<Real>& residual,
                                 double target) {
    return solve(x, residual, target);
  }

  int limit = most_iterations;
};

using KrylovSolver = Krylov<double>;

enum class KrylovMethod : std::uint8_t { cg, pipelined_cg, gmres, bicgstab };

// The algebra must outlive the solver.
template <class Real>
std::unique_ptr<Krylov<Real>> make_krylov(KrylovMethod method, const VectorAlgebra<Real>& algebra,
                                          LinearSystem<Real> system);

// Finds corrections in single precision, for as long as the residual in double precision calls for
// them.
std::unique_ptr<KrylovSolver> make_refinement(KrylovMethod method, const Algebra& algebra,
                                              AddProduct<double> add_product,
                                              const LinearSystem<float>& system);

// Another norm of a residual than the Euclidean.
using Size = std::function<double(const Vector<double>& residual)>;

// Calls on `krylov` until the true residual meets its target in that norm.
std::unique_ptr<KrylovSolver> judged_by(Size size, std::unique_ptr<KrylovSolver> krylov,
                                        const Algebra& algebra, AddProduct<double> add_product);

// Conjugate gradients in fused, single-precision passes, refined in double precision: for systems
// that their diagonal preconditions well. All components share `inverse_diagonal`, which may change
// between solves, and any `weights`, which make the norm that `size` takes.
std::unique_ptr<KrylovSolver> make_diagonal_cg(const Algebra& algebra, Layout layout,
                                               AddProduct<double> add_product,
                                               AddProduct<float> add_product_single,
                                               const Vector<float>& inverse_diagonal,
                                               const Vector<float>* weights = nullptr,
                                               Size size = {});

}  // namespace weft
