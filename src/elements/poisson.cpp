#include "elements/poisson.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "elements/operators.hpp"

namespace weft {
namespace {

// Up to this length, a direct solve costs less than one cycle of multigrid.
constexpr int surely_direct = 400;

// The default is the reference too.
constexpr Smoother::Kind schwarz = Smoother::Kind::schwarz;
constexpr Smoother::Kind jacobi = Smoother::Kind::jacobi;
constexpr std::array smoothers{Smoother{},
                               Smoother{schwarz, 1, 1},
                               Smoother{schwarz, 2, 3},
                               Smoother{jacobi, 2, 2},
                               Smoother{jacobi, 3, 3},
                               Smoother{}};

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
      krylov_(direct_ ? nullptr : make_method(is_fixed)) {
  if (direct_) multigrid_.reset();
  if (multigrid_) choose_smoother(is_fixed);
}

// Each is timed on what a good guess leaves to do.
std::unique_ptr<TensorSolver> PoissonSolver::choose_direct(const std::vector<bool>& is_fixed) {
  if (options_.preconditioner != Preconditioner::automatic) return nullptr;
  auto direct = TensorSolver::make(space_, algebra_, fixed_nodes(space_, is_fixed), 1,
                                   std::numeric_limits<int>::max() / 4);
  if (!direct) return nullptr;

  const auto source = std::make_shared<Field>();
  Choice choice = by_time_to_solution("pressure_solver");
  choice.variants = {"multigrid", "tensor"};
  if (direct->length() <= surely_direct) choice.work = 0;
  choice.prepare = [&](std::size_t variant) {
    const std::shared_ptr<KrylovSolver> krylov = variant == 0 ? make_method(is_fixed) : nullptr;
    return trial_of(source, 1e-3, [&, krylov](Field& p, Field& b, double target) {
      if (!krylov)
        return direct->solve(p, b, {.add_product = product()}, [=](double) { return target; });
      multigrid_->use({});
      return krylov->solve(p, b, target);
    });
  };
  return space_.engine().tuner.choose(choice) == 0 ? nullptr : std::move(direct);
}

// A deep solve, so that whole iterations do not blur the comparison.
void PoissonSolver::choose_smoother(const std::vector<bool>& is_fixed) {
  const auto source = std::make_shared<Field>();
  Choice choice = by_time_to_solution("smoother");
  choice.problem += fmt::format(" {}", fmt::join(is_fixed, " "));
  for (const Smoother& smoother : smoothers) choice.variants.push_back(smoother.name());
  if (space_.mesh().order == 1) choice.work = 0;
  choice.prepare = [&](std::size_t variant) {
    return trial_of(source, 1e-5, [this, variant](Field& p, Field& b, double target) {
      multigrid_->use(smoothers[variant]);
      return krylov_->solve(p, b, target);
    });
  };
  multigrid_->use(smoothers[space_.engine().tuner.choose(choice)]);
  // The trials have left it more vectors than a step needs.
  if (source->size() > 0) krylov_ = make_method(is_fixed);
}

Choice PoissonSolver::by_time_to_solution(const std::string& name) const {
  return {.family = name,
          .name = name,
          .problem =
              fmt::format("{} {} {:.6g} {} {}", space_.total_nodes(), space_.mesh().order,
                          space_.volume(), static_cast<int>(options_.method), options_.in_single),
          .work = static_cast<double>(space_.mesh().points.size()),
          .tolerance = 0.2};
}

Trial PoissonSolver::trial_of(const std::shared_ptr<Field>& source, double reduction,
                              const Solve& solve) {
  const auto run = [=, this] {
    if (source->size() == 0) {
      *source = operators::noise(space_);
      algebra_.weigh(*source, *mass_, *source);
      constraints_.apply(*source);
      make_solvable(*source);
    }
    Field b = space_.field();
    b.copy_from(*source);
    change_.zero();
    solve(change_, b, reduction * algebra_.norm(b));
    constrain(change_);
  };
  return {run, [this] { return change_.to_host(); }};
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
    if (!multigrid_) multigrid_ = std::make_unique<Multigrid>(space_, algebra_, is_fixed);
    return [this](Vector<Real>& result, const Vector<Real>& residual, double norm) {
      const auto timed = space_.engine().timers.scope("multigrid");
      multigrid_->precondition(result, residual, norm);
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
