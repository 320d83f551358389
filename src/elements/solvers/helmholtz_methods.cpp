// Chooses how a Helmholtz problem is solved.
#include <fmt/format.h>

#include "elements/operators/operators.hpp"
#include "elements/solvers/helmholtz.hpp"

namespace weft {
namespace {

// At about this length, a direct solve costs as much as three iterations with the diagonal.
constexpr int longest_direct = 500;
// Up to this one, it costs less than one cycle of multigrid.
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

void HelmholtzSolver::choose_methods() {
  if (problem_.is_poisson()) return choose_for_poisson();
  const Preconditioner wish = options_.preconditioner;
  if (wish == Preconditioner::automatic && operator_.is_uniform())
    direct_ =
        TensorSolver::make(space_, algebra_, constrained(), problem_.components, longest_direct);
  if (direct_) return;
  if (!problem_.is_steady()) {
    weights_ = space_.field<float>();
    inverse_ = operator_.inverse_diagonal<float>(&weights_);
    judge_ = {space_.device(), {"elements/solvers/helmholtz.kernel.hpp", "JudgeGuess"}};
  }
  const bool is_for_low_order = wish == Preconditioner::multigrid ||
                                (wish == Preconditioner::automatic && problem_.is_steady());
  if (!is_for_low_order) krylov_ = make_method(false);
}

// The plain Laplacian preconditions a diffusivity that varies. That serves well around a solid,
// where it is so small that u hardly matters, and nothing is rebuilt when the solid moves.
void HelmholtzSolver::choose_for_poisson() {
  const bool is_uniform = operator_.is_uniform();
  plain_product_ = is_uniform ? product_ : operator_.product<double>(true);
  if (options_.preconditioner == Preconditioner::automatic)
    direct_ =
        TensorSolver::make(space_, algebra_, constrained(), 1, std::numeric_limits<int>::max() / 4);
  if (direct_ && !direct_is_faster()) direct_.reset();
  if (direct_) multigrid_.reset();
  if (!direct_) krylov_ = make_method(true);
  if (multigrid_) choose_smoother();
  if (is_uniform) return;
  const auto outright = [this](Field& result, const Field& residual, double) {
    estimate(result, residual);
  };
  krylov_ = make_krylov<double>(
      options_.method, algebra_,
      {space_.layout(), product_, direct_ ? outright : preconditioner<double>()});
}

int HelmholtzSolver::patience() const {
  if (problem_.is_poisson())
    return direct_ || multigrid_ ? patience_before_low_order(space_, 72, 300) : most_iterations;
  const bool may_escalate = options_.preconditioner == Preconditioner::automatic;
  return may_escalate ? patience_before_low_order(space_, 200, 1000) : most_iterations;
}

template <class Real>
Precondition<Real> HelmholtzSolver::preconditioner() {
  const Preconditioner wish = options_.preconditioner;
  if (wish == Preconditioner::none) return no_preconditioner<Real>();
  if (wish == Preconditioner::jacobi || !problem_.is_poisson())
    return diagonal_preconditioner<Real>(space_.engine(), operator_.inverse_diagonal<Real>());
  if (!multigrid_) multigrid_ = std::make_unique<Multigrid>(space_, algebra_, problem_.is_fixed);
  return [this](Vector<Real>& result, const Vector<Real>& residual, double norm) {
    const auto timed = space_.engine().timers.scope("multigrid");
    multigrid_->precondition(result, residual, norm);
  };
}

std::unique_ptr<KrylovSolver> HelmholtzSolver::make_method(bool plain) {
  const Layout layout = space_.layout(problem_.components);
  const AddProduct<double>& product = plain ? plain_product_ : product_;
  const bool is_fused = !problem_.is_steady() && options_.method == KrylovMethod::cg &&
                        options_.preconditioner != Preconditioner::none;
  if (!is_fused && !options_.in_single)
    return judged(make_krylov<double>(options_.method, algebra_,
                                      {layout, product, preconditioner<double>()}));
  const AddProduct<float> single = operator_.product<float>(plain);
  if (!is_fused)
    return judged(make_refinement(options_.method, algebra_, product,
                                  {layout, single, preconditioner<float>()}));
  if (options_.absolute_tolerance)
    return make_diagonal_cg(algebra_, layout, product, single, *inverse_);
  return make_diagonal_cg(algebra_, layout, product, single, *inverse_, &weights_, weighted_norm());
}

std::unique_ptr<KrylovSolver> HelmholtzSolver::make_stronger() {
  return judged(low_order_.conjugate_gradients(algebra_, product_));
}

std::unique_ptr<KrylovSolver> HelmholtzSolver::judged(std::unique_ptr<KrylovSolver> krylov) const {
  if (options_.absolute_tolerance || problem_.is_steady()) return krylov;
  return judged_by(weighted_norm(), std::move(krylov), algebra_, product_);
}

Size HelmholtzSolver::weighted_norm() const {
  return [this](const Field& residual) { return judge(residual, residual, residual)[0]; };
}

// Each is timed on what a good guess leaves to do.
bool HelmholtzSolver::direct_is_faster() {
  const auto source = std::make_shared<Field>();
  Choice choice = by_time_to_solution("pressure_solver");
  choice.variants = {"multigrid", "tensor"};
  if (direct_->length() <= surely_direct) choice.work = 0;
  choice.prepare = [&](std::size_t variant) {
    const std::shared_ptr<KrylovSolver> krylov = variant == 0 ? make_method(true) : nullptr;
    return trial_of(source, 1e-3, [&, krylov](Field& u, Field& b, double target) {
      if (!krylov)
        return direct_->solve(u, b, system(plain_product_), [=](double) { return target; });
      multigrid_->use({});
      return krylov->solve(u, b, target);
    });
  };
  return space_.engine().tuner.choose(choice) == 1;
}

// A deep solve, so that whole iterations do not blur the comparison.
void HelmholtzSolver::choose_smoother() {
  const auto source = std::make_shared<Field>();
  Choice choice = by_time_to_solution("smoother");
  choice.problem += fmt::format(" {}", fmt::join(problem_.is_fixed, " "));
  for (const Smoother& smoother : smoothers) choice.variants.push_back(smoother.name());
  if (space_.mesh().order == 1) choice.work = 0;
  choice.prepare = [&](std::size_t variant) {
    return trial_of(source, 1e-5, [this, variant](Field& u, Field& b, double target) {
      multigrid_->use(smoothers[variant]);
      return krylov_->solve(u, b, target);
    });
  };
  multigrid_->use(smoothers[space_.engine().tuner.choose(choice)]);
  // The trials have left it more vectors than a step needs.
  if (source->size() > 0) krylov_ = make_method(true);
}

Choice HelmholtzSolver::by_time_to_solution(const std::string& name) const {
  return {.family = name,
          .name = name,
          .problem =
              fmt::format("{} {} {:.6g} {} {}", space_.total_nodes(), space_.mesh().order,
                          space_.volume(), static_cast<int>(options_.method), options_.in_single),
          .work = static_cast<double>(space_.mesh().points.size()),
          .tolerance = 0.2};
}

Trial HelmholtzSolver::trial_of(const std::shared_ptr<Field>& source, double reduction,
                                const Solve& method) {
  const auto run = [=, this] {
    if (source->size() == 0) {
      *source = operators::noise(space_);
      algebra_.weigh(*source, *mass_, *source);
      make_solvable(*source);
    }
    Field b = space_.field();
    b.copy_from(*source);
    change_.zero();
    method(change_, b, reduction * algebra_.norm(b));
    constrain(change_);
  };
  return {run, [this] { return change_.to_host(); }};
}

}  // namespace weft
