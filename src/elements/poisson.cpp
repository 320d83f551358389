#include "elements/poisson.hpp"

#include <algorithm>

#include "elements/operators.hpp"
#include "kernel/functions.hpp"

namespace weft {
namespace {

// Up to this length, a direct solve costs less than one cycle of multigrid.
constexpr int surely_direct = 400;

}  // namespace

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
      direct_(choose_direct(is_fixed)),
      projection_(algebra, direct_ ? 0 : options.projection, product()),
      krylov_(direct_ ? nullptr : make_method(is_fixed)) {}

// Each is timed on what a good guess leaves to do: a rough residual, to be lowered a thousandfold.
std::unique_ptr<TensorSolver> PoissonSolver::choose_direct(const std::vector<bool>& is_fixed) {
  if (options_.preconditioner != Preconditioner::automatic) return nullptr;
  auto direct = TensorSolver::make(space_, algebra_, fixed_nodes(space_, is_fixed), 1,
                                   std::numeric_limits<int>::max() / 4);
  if (!direct) return nullptr;

  const auto prepare = [&](std::size_t variant) {
    std::vector<double> values(space_.nodes());
    for (double place = 0; double& value : values) value = kernel::noise(0, ++place, 0, 0);
    const auto rough = std::make_shared<Field>(space_.device(), space_.layout(), values);
    constrain(*rough);
    const auto b = std::make_shared<Field>(space_.field());
    const std::shared_ptr<KrylovSolver> krylov = variant == 0 ? make_method(is_fixed) : nullptr;
    const auto run = [=, this, solver = direct.get()] {
      b->zero();
      product()(*b, 1, *rough);
      change_.zero();
      const double target = 1e-3 * algebra_.norm(*b);
      krylov
          ? krylov->solve(change_, *b, target)
          : solver->solve(change_, *b, {.add_product = product()}, [=](double) { return target; });
      constrain(change_);
    };
    return Trial{run, [this] { return change_.to_host(); }};
  };
  const std::size_t chosen = space_.engine().tuner.choose(
      {.family = "pressure_solver",
       .name = "pressure_solver",
       .problem = fmt::format("{} {} {}", space_.nodes(), space_.mesh().order, direct->length()),
       .variants = {"multigrid", "tensor"},
       .work =
           direct->length() > surely_direct ? static_cast<double>(space_.mesh().points.size()) : 0,
       .tolerance = 0.2,
       .prepare = prepare});
  return chosen == 0 ? nullptr : std::move(direct);
}

AddProduct<double> PoissonSolver::product() const {
  return [this](Field& result, double factor, const Field& x) {
    laplacian_.add(result, factor, x);
    constraints_.apply(result);
  };
}

template <class Real>
Precondition<Real> PoissonSolver::make_preconditioner(const std::vector<bool>& is_fixed) {
  if (options_.preconditioner == Preconditioner::multigrid ||
      options_.preconditioner == Preconditioner::automatic) {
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
  if (direct_) {
    return direct_->solve(p, b, {.add_product = product()}, [&](double norm) {
      return std::max(options_.target(norm, space_.volume()), rounding);
    });
  }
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
  const auto target = [&](double norm) { return std::max(options_.tolerance * norm, rounding); };
  const Convergence convergence = direct_ ? direct_->solve(p, b, {.add_product = product()}, target)
                                          : krylov_->solve(p, b, target(algebra_.norm(b)));
  constrain(p);
  return convergence;
}

}  // namespace weft
