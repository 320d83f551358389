#include "elements/solvers/poisson.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "elements/space/chambers.hpp"
#include "elements/operators/operators.hpp"

namespace weft {
namespace {

// Up to this length, a direct solve costs less than one cycle of multigrid.
constexpr int surely_direct = 400;

// A hydrostatic part can make up nearly all of the right-hand side, so a solve also lowers the
// residual of the last step's pressure by this much.
constexpr double share_of_change = 1e-3;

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
                             const std::vector<bool>& is_fixed, const SolveOptions& options,
                             const Field* drag)
    : space_(space),
      algebra_(algebra),
      options_(options),
      is_singular_(std::ranges::count(is_fixed, true) == 0),
      drag_(drag),
      diagonal_norm_(
          algebra.norm({space.device(), space.layout(), operators::stiffness_diagonal(space)})),
      laplacian_(operators::helmholtz<double>(space)),
      constraints_(space.device(), fixed_nodes(space, is_fixed), 1),
      mass_(operators::mass(space)),
      sealed_(find_sealed(is_fixed)),
      change_(space.field()),
      direct_(choose_direct(is_fixed)),
      projection_(algebra, direct_ && drag == nullptr ? 0 : options.projection, product()),
      krylov_(direct_ ? nullptr : make_method(is_fixed)),
      low_order_(space, anchored_nodes(space, is_fixed), 1,
                 [this](double rate) { return terms_at(rate); }),
      escalation_(
          direct_ || multigrid_ ? patience_before_low_order(space, 72, 300) : most_iterations,
          [this] { return low_order_.conjugate_gradients(algebra_, product()); }) {
  if (direct_) multigrid_.reset();
  if (multigrid_) choose_smoother(is_fixed);
  if (drag != nullptr) admit_drag(is_fixed);
}

// The plain Laplacian stays the preconditioner. It serves well around a solid, where the mobility
// is so small that the pressure hardly matters.
void PoissonSolver::admit_drag(const std::vector<bool>& is_fixed) {
  mobility_ = space_.local_field();
  find_mobility_ = {space_.device(), {"elements/solvers/diffusion.kernel.hpp", "Mobility"}};
  varying_.emplace(operators::varying_helmholtz<double>(space_)).set_coefficient(mobility_);
  const auto outright = [this](Field& result, const Field& residual, double) {
    estimate(result, residual);
  };
  krylov_ = make_krylov<double>(
      options_.method, algebra_,
      {space_.layout(), product(), direct_ ? outright : make_preconditioner<double>(is_fixed)});
}

void PoissonSolver::update(double rate, bool drag_has_changed) {
  if (drag_ == nullptr || (std::exchange(rate_, rate) == rate && !drag_has_changed)) return;
  find_mobility_.launch(mobility_.size(),
                        {.mobility = mobility_.data(), .drag = drag_->data(), .rate = rate});
  low_order_.update(rate, drag_has_changed);
}

HelmholtzTerms PoissonSolver::terms_at(double rate) const {
  if (drag_ == nullptr) return {std::vector(space_.mesh().points.size(), 1.0)};
  std::vector<double> mobility = space_.local_values(*drag_);
  for (double& value : mobility) value = rate / (rate + value);
  return {mobility};
}

double PoissonSolver::rounding_of(const Field& p) const {
  return 1e-16 * diagonal_norm_ * algebra_.largest_magnitude(p);
}

void PoissonSolver::estimate(Field& p, const Field& b) {
  const double norm = direct_ ? 1 : algebra_.norm(b);
  if (norm == 0) {
    p.zero();
  } else if (direct_) {
    direct_->precondition(p, b, {});
  } else if (multigrid_) {
    multigrid_->precondition(p, b, norm);
  } else {
    change_.copy_from(b);
    p.zero();
    krylov_->solve(p, change_, 1e-2 * norm);
  }
}

auto PoissonSolver::find_sealed(const std::vector<bool>& is_fixed) const -> std::vector<Sealed> {
  std::vector<Sealed> all;
  for (const Chamber& chamber : sealed_chambers(space_, is_fixed)) {
    Sealed sealed{{space_.device(), space_.layout(), chamber.ones}, space_.field()};
    algebra_.weigh(sealed.mass, *mass_, sealed.ones);
    sealed.volume = algebra_.dot(sealed.mass, sealed.ones);
    all.push_back(std::move(sealed));
  }
  return all;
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
    (varying_ ? *varying_ : laplacian_).add(result, factor, x);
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
  for (const auto& [ones, mass, volume] : sealed_)
    algebra_.combine(p, {1.0 * p, (-algebra_.dot(mass, p) / volume) * ones});
}

void PoissonSolver::make_solvable(Field& b) const {
  constraints_.apply(b);
  for (const auto& [ones, mass, volume] : sealed_)
    algebra_.combine(b, {1.0 * b, (-algebra_.dot(ones, b) / volume) * mass});
}

Convergence PoissonSolver::solve(Field& p, Field& b, double rounding) {
  make_solvable(b);
  if (!krylov_) {
    return direct_->solve(p, b, {.add_product = product()}, [&](double norm) {
      return std::max(options_.target(norm, space_.volume()), rounding);
    });
  }
  double target =
      options_.target(options_.absolute_tolerance ? 0 : algebra_.norm(b), space_.volume());
  product()(b, -1, p);
  const double change = algebra_.norm(b);
  if (change == 0) return {};
  if (!options_.absolute_tolerance) target = std::min(target, share_of_change * change);
  target = std::max({target, rounding, rounding_of(p), 1e-13 * change});

  projection_.guess(change_, b);
  make_solvable(b);  // Again, since the products' rounding may exceed the target.
  const Convergence convergence = escalation_.solve(krylov_.get(), change_, b, target);
  constrain(change_);
  algebra_.combine(p, {1.0 * p, 1.0 * change_});
  projection_.remember(change_, b);
  return convergence;
}

Convergence PoissonSolver::solve_once(Field& p, Field& b, double rounding) {
  make_solvable(b);
  p.zero();
  const auto target = [&](double norm) { return std::max(options_.tolerance * norm, rounding); };
  const Convergence convergence =
      krylov_ ? escalation_.solve(krylov_.get(), p, b, target(algebra_.norm(b)))
              : direct_->solve(p, b, {.add_product = product()}, target);
  constrain(p);
  return convergence;
}

}  // namespace weft
