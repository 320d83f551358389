#include "elements/solvers/helmholtz.hpp"

#include "elements/operators/operators.hpp"
#include "elements/space/chambers.hpp"

namespace weft {
namespace {

// A hydrostatic part can make up nearly all of the right-hand side, so a steady solve also lowers
// the residual of the last solution by this much.
constexpr double share_of_change = 1e-3;
// A second would save few iterations, as linear elements are themselves only a rough likeness.
constexpr int low_order_cycles = 1;

}  // namespace

HelmholtzSolver::HelmholtzSolver(Space& space, const Algebra& algebra, HelmholtzProblem problem,
                                 const SolveOptions& options)
    : space_(space),
      algebra_(algebra),
      problem_(std::move(problem)),
      options_(options),
      mass_(operators::mass(space)),
      low_order_(
          space, problem_.is_poisson() ? anchored_nodes(space, problem_.is_fixed) : constrained(),
          problem_.components, [this](double rate) { return operator_.terms_at(rate); },
          low_order_cycles),
      projection_(algebra, 0, product_),
      escalation_(0, {}) {
  diagonal_norm_ =
      problem_.is_steady()
          ? operator_.diffusivity() *
                algebra.norm({space.device(), space.layout(), operators::stiffness_diagonal(space)})
          : algebra.norm(*mass_);
  if (problem_.is_steady()) {
    constraints_.emplace(space.device(), constrained(), problem_.components);
    change_ = space.field(problem_.components);
  }
  if (problem_.is_poisson()) {
    for (const Chamber& chamber : sealed_chambers(space, problem_.is_fixed)) {
      Sealed sealed{{space.device(), space.layout(), chamber.ones}, space.field()};
      algebra.weigh(sealed.mass, *mass_, sealed.ones);
      sealed.volume = algebra.dot(sealed.mass, sealed.ones);
      sealed_.push_back(std::move(sealed));
    }
  }
  choose_methods();
  if (krylov_ && problem_.is_steady() && !(extruded_ && operator_.is_uniform()))
    projection_.keep_up_to(options.projection);
  escalation_ = {patience(), [this] { return make_stronger(); }};
}

void HelmholtzSolver::update(double time, double rate, bool has_changed) {
  time_ = time;
  const double earlier_rate = operator_.rate();
  has_changed = operator_.update(time, rate, has_changed);
  if (lines_ && (has_changed || operator_.rate() != earlier_rate)) lines_->forget_terms();
  const bool follows_rate = !problem_.is_steady() || problem_.diffusivity_at;
  low_order_.update(follows_rate ? operator_.rate() : 1, has_changed);
}

Convergence HelmholtzSolver::solve(Field& u, Field& b, const Goal& goal) {
  if (problem_.load != nullptr && goal.takes_load) problem_.load->add(b, time_);
  if (problem_.is_steady()) return solve_steady(u, b, goal.rounding);
  SolveOptions options = options_;
  options.tolerance *= goal.tightening;
  return solve_step(u, b, *goal.previous, options);
}

Convergence HelmholtzSolver::respond(Field& u, Field& b, double rounding) {
  u.zero();
  if (!problem_.is_steady()) return solve_step(u, b, u, {.tolerance = options_.tolerance});
  make_solvable(b);
  const auto target = [&](double norm) { return std::max(options_.tolerance * norm, rounding); };
  const Convergence convergence =
      direct_ && !krylov_ ? direct_->solve(u, b, system(product_), target)
                          : escalation_.solve(krylov_.get(), u, b, target(algebra_.norm(b)));
  constrain(u);
  return convergence;
}

Convergence HelmholtzSolver::extend(Field& u) {
  Field b = space_.field(problem_.components);
  Field inner = space_.field(problem_.components);
  product_(b, -1, u);
  const Convergence convergence = respond(inner, b);
  algebra_.combine(u, {1.0 * u, 1.0 * inner});
  return convergence;
}

Convergence HelmholtzSolver::solve_steady(Field& u, Field& b, const Later<double>& rounding) {
  make_solvable(b);
  if (direct_ && !krylov_) {
    return direct_->solve(u, b, system(product_), [&](double norm) {
      return std::max(options_.target(norm, space_.volume()), rounding());
    });
  }
  const Later<double> whole = algebra_.norm_later(b);
  if (may_solve_outright()) {
    const double norm = whole();
    const double share = options_.absolute_tolerance ? 1 : share_of_change;
    const double target = std::max(share * options_.target(norm, space_.volume()), rounding());
    if (const auto outright = solve_outright(u, b, norm, target)) return *outright;
  }
  product_(b, -1, u);
  const Later<double> own_rounding = rounding_later(u);
  const auto overlaps = projection_.overlaps(b);
  const double change = algebra_.norm(b);
  if (change == 0) return {};
  double target = options_.target(whole(), space_.volume());
  if (!options_.absolute_tolerance) target = std::min(target, share_of_change * change);
  target = std::max({target, rounding(), own_rounding(), 1e-13 * change});

  projection_.guess(change_, b, overlaps);
  make_solvable(b);  // Again, since the products' rounding may exceed the target.
  std::optional<Convergence> convergence;
  if (may_solve_outright()) convergence = solve_outright(change_, b, algebra_.norm(b), target);
  if (!convergence) {
    convergence = escalation_.solve(krylov_.get(), change_, b, target);
    constrain(change_);
  }
  algebra_.combine(u, {1.0 * u, 1.0 * change_});
  projection_.remember(change_, b);
  return *convergence;
}

bool HelmholtzSolver::may_solve_outright() const {
  return extruded_ && operator_.is_uniform() && operator_.diffusivity() == 1;
}

// Where its rounding is well below the target, the direct solver needs neither guess nor check.
std::optional<Convergence> HelmholtzSolver::solve_outright(Field& u, const Field& b, double norm,
                                                           double target) {
  const double residual = extruded_rounding_ * norm;
  if (!(residual < target / 10) || !extruded_->is_zero_where_held(u)) return std::nullopt;
  extruded_->invert(u, b);
  constrain(u);
  return Convergence{1, residual};
}

Convergence HelmholtzSolver::solve_step(Field& u, Field& b, const Field& previous,
                                        const SolveOptions& options) {
  const auto with_error = [&](Convergence convergence, double unit) {
    convergence.error = convergence.residual / unit;
    return convergence;
  };
  if (direct_) {
    const SolveOptions to_rounding{.tolerance = 1e-12,
                                   .absolute_tolerance = options.absolute_tolerance};
    return with_error(
        direct_->solve(u, b, system(product_),
                       [&](double norm) { return to_rounding.target(norm, space_.volume()); }),
        operator_.rate() * diagonal_norm_);
  }
  KrylovSolver* usual = lines_ && lines_->pay() ? &*lines_ : krylov_.get();
  product_(b, -1, u);
  if (options_.absolute_tolerance) {  // The method then takes the plain norm.
    const double norm = options.absolute_tolerance ? 0 : algebra_.norm(b);
    return with_error(escalation_.solve(usual, u, b, options.target(norm, space_.volume())),
                      operator_.rate() * diagonal_norm_);
  }
  const auto [error, lacking, change, size] = judge(b, u, previous);
  const double target =
      std::max({options.tolerance * std::max(lacking, change), 2e-16 * size, 1e-14 * error});
  return with_error(escalation_.solve(usual, u, b, target, error), std::sqrt(space_.total_nodes()));
}

// As norms are, each is the largest of the components'.
std::array<double, 4> HelmholtzSolver::judge(const Field& residual, const Field& guess,
                                             const Field& previous) const {
  Totals totals(space_.engine(), 4 * problem_.components);
  for (int c = 0; c < problem_.components; ++c) {
    totals.reduce(4 * c, judge_, space_.layout().owned,
                  {residual.component(c), guess.component(c), previous.component(c),
                   inverse_->data(), weights_.data()});
  }
  std::vector<double> sums = totals.on_host();
  space_.engine().ranks.reduce(sums, Combine::sum);
  std::array<double, 4> norms{};
  for (std::size_t i = 0; i < sums.size(); ++i)
    norms[i % 4] = kernel::Maxima<1>::combine(norms[i % 4], std::sqrt(sums[i]));
  return norms;
}

void HelmholtzSolver::constrain(Field& u) const {
  constraints_->apply(u);
  for (const auto& [ones, mass, volume] : sealed_) algebra_.take_out(u, ones, mass, volume);
}

void HelmholtzSolver::make_solvable(Field& b) const {
  constraints_->apply(b);
  for (const auto& [ones, mass, volume] : sealed_) algebra_.take_out(b, mass, ones, volume);
}

Later<double> HelmholtzSolver::rounding_later(const Field& u) const {
  return [this, largest = algebra_.largest_magnitude_later(u)] {
    return 1e-16 * diagonal_norm_ * largest();
  };
}

void HelmholtzSolver::estimate(Field& u, const Field& b) {
  const double norm = direct_ ? 1 : algebra_.norm(b);
  if (norm == 0) {
    u.zero();
  } else if (direct_) {
    direct_->precondition(u, b, system({}));
  } else if (extruded_) {
    u.zero();
    extruded_->invert(u, b);
    constrain(u);
  } else if (multigrid_) {
    multigrid_->precondition(u, b, norm);
  } else {
    change_.copy_from(b);
    u.zero();
    krylov_->solve(u, change_, 1e-2 * norm);
  }
}

}  // namespace weft
