// Chooses how a Helmholtz problem is solved.
#include "elements/solvers/helmholtz.hpp"

namespace weft {
namespace {

// At about this length, a direct solve costs as much as three iterations with the diagonal.
constexpr int longest_direct = 500;

constexpr double least_stretched_aspect_ratio = 8;
constexpr double likely_stiff_aspect_ratio = 500;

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
  if (is_for_low_order) return;
  krylov_ = make_method(false);
  if (wish != Preconditioner::automatic || !is_stretched()) return;
  const Size plain_norm = [this](const Field& residual) { return algebra_.norm(residual); };
  lines_.emplace(space_, algebra_,
                 StepLines::System{operator_, problem_.components, product_,
                                   options_.absolute_tolerance ? plain_norm : weighted_norm(),
                                   *inverse_, weights_});
  if (quality().largest_aspect_ratio > likely_stiff_aspect_ratio) lines_->prepare();
}

int HelmholtzSolver::patience() const {
  if (problem_.is_poisson())
    return direct_ || extruded_ || multigrid_ ? patience_before_low_order(space_, 72, 300)
                                              : most_iterations;
  if (lines_) return patience_before_low_order(space_, 60, 300);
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

template Precondition<double> HelmholtzSolver::preconditioner();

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

bool HelmholtzSolver::is_stretched() const {
  return space_.mesh().order > 1 && quality().largest_aspect_ratio > least_stretched_aspect_ratio;
}

const MeshQuality& HelmholtzSolver::quality() const {
  if (!quality_)
    quality_ = measure_quality(space_.mesh(), space_.engine().ranks, space_.device().pool());
  return *quality_;
}

}  // namespace weft
