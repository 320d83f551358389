#include "elements/poisson.hpp"

#include <algorithm>

#include "elements/operators.hpp"

namespace weft {

PoissonSolver::PoissonSolver(Space& space, const Algebra& algebra,
                             const std::vector<bool>& is_fixed, const SolveOptions& options)
    : space_(space),
      algebra_(algebra),
      options_(options),
      is_singular_(std::ranges::count(is_fixed, true) == 0),
      laplacian_(operators::helmholtz<double>(space)),
      constraints_(space.device(), fixed_nodes(space, is_fixed), 1),
      mass_(operators::mass(space)),
      ones_(space.device(), space.layout(), std::vector<double>(space.nodes(), 1)),
      change_(space.field()),
      projection_(algebra, options.projection, product()),
      krylov_(make_method(is_fixed)) {}

AddProduct<double> PoissonSolver::product() const {
  return [this](Field& result, double factor, const Field& x) {
    laplacian_.add(result, factor, x);
    constraints_.apply(result);
  };
}

template <class Real>
Precondition<Real> PoissonSolver::make_preconditioner(const std::vector<bool>& is_fixed) {
  if (options_.preconditioner == Preconditioner::multigrid) {
    return [this, multigrid = std::make_shared<Multigrid>(space_, algebra_, is_fixed)](
               Vector<Real>& result, const Vector<Real>& residual, double norm) {
      const auto timed = space_.engine().timers.scope("multigrid");
      multigrid->precondition(result, residual, norm);
    };
  }
  if (options_.preconditioner == Preconditioner::none) return no_preconditioner<Real>();
  std::vector<double> inverse = operators::stiffness_diagonal(space_);
  for (double& value : inverse) value = 1 / value;
  return diagonal_preconditioner<Real>(
      space_.engine(), std::make_shared<Vector<Real>>(space_.device(), space_.layout(), inverse));
}

std::unique_ptr<KrylovSolver> PoissonSolver::make_method(const std::vector<bool>& is_fixed) {
  if (!options_.in_single) {
    return make_krylov<double>(options_.method, algebra_,
                               {space_.layout(), product(), make_preconditioner<double>(is_fixed)});
  }
  const auto laplacian =
      std::make_shared<ElementOperator<float>>(operators::helmholtz<float>(space_));
  const auto constraints =
      std::make_shared<Constraints<float>>(space_.device(), fixed_nodes(space_, is_fixed), 1);
  const auto add_product = [=](Vector<float>& result, double factor, const Vector<float>& x) {
    laplacian->add(result, factor, x);
    constraints->apply(result);
  };
  return make_refinement(options_.method, algebra_, product(),
                         {space_.layout(), add_product, make_preconditioner<float>(is_fixed)});
}

void PoissonSolver::constrain(Field& p) const {
  constraints_.apply(p);
  if (is_singular_) algebra_.add_constant(p, -algebra_.dot(*mass_, p) / space_.volume());
}

// What does not sum to zero is taken for a source, and spread evenly over the domain.
void PoissonSolver::make_solvable(Field& b) const {
  if (is_singular_)
    algebra_.combine(b, {1.0 * b, (-algebra_.dot(ones_, b) / space_.volume()) * *mass_});
}

Convergence PoissonSolver::solve(Field& p, Field& b, double rounding) {
  constraints_.apply(b);
  make_solvable(b);
  double norm = algebra_.norm(b);
  if (norm ==
      0) {  // The boundary values alone then decide, which the part inside must not outlast.
    change_.copy_from(p);
    constraints_.apply(change_);
    algebra_.combine(p, {1.0 * p, -1.0 * change_});
  }
  product()(b, -1, p);
  if (norm == 0) norm = algebra_.norm(b);
  if (norm == 0) return {};
  projection_.guess(change_, b);
  make_solvable(b);  // Again, since the products' rounding may exceed the target.
  const Convergence convergence =
      krylov_->solve(change_, b, std::max(options_.target(norm, space_.volume()), rounding));

  constrain(change_);
  algebra_.combine(p, {1.0 * p, 1.0 * change_});
  projection_.remember(change_, b);
  return convergence;
}

Convergence PoissonSolver::solve_once(Field& p, Field& b, double rounding) {
  constraints_.apply(b);
  make_solvable(b);
  p.zero();
  const Convergence convergence =
      krylov_->solve(p, b, std::max(options_.tolerance * algebra_.norm(b), rounding));
  constrain(p);
  return convergence;
}

}  // namespace weft
