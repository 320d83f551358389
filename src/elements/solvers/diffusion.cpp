#include "elements/solvers/diffusion.hpp"

#include "elements/operators/operators.hpp"

namespace weft {
namespace {

// At about this length, a direct solve costs as much as three iterations.
constexpr int longest_direct = 500;

template <class Real>
KernelSource source_of(std::string_view kernel) {
  return {"elements/solvers/diffusion.kernel.hpp", fmt::format("{}<{}>", kernel, type_name<Real>)};
}

template <class Real>
ElementOperator<Real> operator_for(Space& space, int components, const Vector<Real>* varying) {
  if (varying == nullptr) return operators::helmholtz<Real>(space, components);
  ElementOperator<Real> result =
      components == 1 ? operators::varying_helmholtz<Real>(space) : operators::stress<Real>(space);
  result.set_coefficient(*varying);
  return result;
}

const double* data_of(const Field* field) { return field != nullptr ? field->data() : nullptr; }

}  // namespace

DiffusionSolver::DiffusionSolver(Space& space, const Algebra& algebra, const Diffusion& diffusion,
                                 const ConstrainedNodes& constrained, const SolveOptions& options)
    : space_(space),
      algebra_(algebra),
      diffusion_(diffusion),
      options_(options),
      mass_norm_(algebra.norm(*operators::mass(space))),
      add_product_(product<double>(constrained, diffusion.varying)),
      direct_(options.preconditioner == Preconditioner::automatic && diffusion.varying == nullptr &&
                      diffusion.absorption == nullptr
                  ? TensorSolver::make(space, algebra, constrained, diffusion.components,
                                       longest_direct)
                  : nullptr),
      low_order_(space, constrained, diffusion.components,
                 [this](double rate) { return terms_at(rate); }),
      escalation_(
          options.preconditioner == Preconditioner::automatic
              ? patience_before_low_order(space, 200, 1000)
              : most_iterations,
          [this] { return judged(low_order_.conjugate_gradients(algebra_, add_product_)); }) {
  if (direct_) return;
  weights_ = space.field<float>();
  inverse_ = inverse_diagonal<float>(&weights_);
  judge_ = {space.device(), {"elements/solvers/diffusion.kernel.hpp", "JudgeGuess"}};
  if (options.preconditioner != Preconditioner::multigrid) krylov_ = make_method(constrained);
}

template <class Real>
AddProduct<Real> DiffusionSolver::product(const ConstrainedNodes& constrained,
                                          const Vector<Real>* varying) const {
  const int components = diffusion_.components;
  const auto diffuse =
      std::make_shared<ElementOperator<Real>>(operator_for(space_, components, varying));
  const auto constraints =
      std::make_shared<Constraints<Real>>(space_.device(), constrained, components);
  Kernel<kernel::AddAbsorption<Real>> absorb;
  if (diffusion_.absorption != nullptr)
    absorb = {space_.device(), source_of<Real>("AddAbsorption")};

  return [=, this](Vector<Real>& result, double factor, const Vector<Real>& x) {
    diffuse->add(result, factor * diffusion_.diffusivity, x, factor * rate_);
    for (int c = 0; c < components && diffusion_.absorption != nullptr; ++c) {
      absorb.launch(space_.nodes(),
                    {result.component(c), x.component(c), diffusion_.absorption->data(), factor});
    }
    constraints->apply(result);
  };
}

template <class Real>
std::shared_ptr<Vector<Real>> DiffusionSolver::inverse_diagonal(Vector<Real>* weights) {
  auto inverse = std::make_shared<Vector<Real>>(space_.field<Real>());
  const auto stiffness = space_.shared<Field>("stiffness diagonal", [&] {
    return Field(space_.device(), space_.layout(), operators::stiffness_diagonal(space_));
  });
  const Kernel<kernel::InvertDiagonal<Real>> invert(space_.device(),
                                                    source_of<Real>("InvertDiagonal"));
  update_diagonals_.push_back([=, this, mass = operators::mass(space_)] {
    invert.launch(space_.nodes(), {.inverse = inverse->data(),
                                   .weights = weights != nullptr ? weights->data() : nullptr,
                                   .stiffness = stiffness->data(),
                                   .mass = mass->data(),
                                   .varying = data_of(diffusion_.mean_varying),
                                   .absorption = data_of(diffusion_.absorption),
                                   .diffusivity = diffusion_.diffusivity,
                                   .rate = rate_});
  });
  return inverse;
}

template <class Real>
Precondition<Real> DiffusionSolver::preconditioner() {
  if (options_.preconditioner == Preconditioner::none) return no_preconditioner<Real>();
  return diagonal_preconditioner<Real>(space_.engine(), inverse_diagonal<Real>());
}

std::unique_ptr<KrylovSolver> DiffusionSolver::make_method(const ConstrainedNodes& constrained) {
  const Layout layout = space_.layout(diffusion_.components);
  const bool is_fused =
      options_.method == KrylovMethod::cg && options_.preconditioner != Preconditioner::none;
  if (!is_fused && !options_.in_single) {
    return judged(make_krylov<double>(options_.method, algebra_,
                                      {layout, add_product_, preconditioner<double>()}));
  }
  if (diffusion_.varying != nullptr) varying_single_ = space_.local_field<float>();
  const auto single = product<float>(constrained, varying_single_ ? &*varying_single_ : nullptr);
  if (!is_fused) {
    return judged(make_refinement(options_.method, algebra_, add_product_,
                                  {layout, single, preconditioner<float>()}));
  }
  if (options_.absolute_tolerance)
    return make_diagonal_cg(algebra_, layout, add_product_, single, *inverse_);
  return make_diagonal_cg(algebra_, layout, add_product_, single, *inverse_, &weights_,
                          weighted_norm());
}

std::unique_ptr<KrylovSolver> DiffusionSolver::judged(std::unique_ptr<KrylovSolver> krylov) const {
  if (options_.absolute_tolerance) return krylov;
  return judged_by(weighted_norm(), std::move(krylov), algebra_, add_product_);
}

Size DiffusionSolver::weighted_norm() const {
  return [this](const Field& residual) { return judge(residual, residual, residual)[0]; };
}

// As norms are, each is the largest of the components'.
std::array<double, 4> DiffusionSolver::judge(const Field& residual, const Field& guess,
                                             const Field& previous) const {
  std::vector<double> sums;
  for (int c = 0; c < diffusion_.components; ++c) {
    const auto own = judge_.reduce<4>(
        space_.layout().owned, {residual.component(c), guess.component(c), previous.component(c),
                                inverse_->data(), weights_.data()});
    sums.insert(sums.end(), own.begin(), own.end());
  }
  space_.engine().ranks.reduce(sums, Combine::sum);
  std::array<double, 4> norms{};
  for (std::size_t i = 0; i < sums.size(); ++i)
    norms[i % 4] = kernel::Maxima<1>::combine(norms[i % 4], std::sqrt(sums[i]));
  return norms;
}

HelmholtzTerms DiffusionSolver::terms_at(double rate) const {
  HelmholtzTerms terms{diffusion_.varying != nullptr
                           ? space_.local_values(*diffusion_.varying)
                           : std::vector(space_.mesh().points.size(), 1.0),
                       diffusion_.absorption != nullptr ? diffusion_.absorption->to_host()
                                                        : std::vector(space_.nodes(), 0.0)};
  for (double& value : terms.conductivity) value *= diffusion_.diffusivity;
  for (Index node = 0; node < space_.nodes(); ++node)
    terms.absorption[node] += rate * space_.mass()[node];
  return terms;
}

void DiffusionSolver::update(double rate, bool has_changed) {
  if (std::exchange(rate_, rate) == rate && !has_changed) return;
  for (const auto& update_diagonal : update_diagonals_) update_diagonal();
  if (varying_single_) algebra_.convert(*varying_single_, 1, *diffusion_.varying);
  low_order_.update(rate, has_changed);
}

Convergence DiffusionSolver::solve_once(Field& u, Field& b) {
  u.zero();
  return solve(u, b, u, {.tolerance = options_.tolerance});
}

Convergence DiffusionSolver::solve(Field& u, Field& b, const Field& previous,
                                   const SolveOptions& options) {
  const auto with_error = [&](Convergence convergence, double unit) {
    convergence.error = convergence.residual / unit;
    return convergence;
  };
  if (direct_) {
    const SolveOptions to_rounding{.tolerance = 1e-12,
                                   .absolute_tolerance = options.absolute_tolerance};
    return with_error(
        direct_->solve(u, b, {diffusion_.diffusivity, rate_, add_product_},
                       [&](double norm) { return to_rounding.target(norm, space_.volume()); }),
        rate_ * mass_norm_);
  }
  add_product_(b, -1, u);
  if (options_.absolute_tolerance) {  // The method then takes the plain norm.
    const double norm = options.absolute_tolerance ? 0 : algebra_.norm(b);
    return with_error(escalation_.solve(krylov_.get(), u, b, options.target(norm, space_.volume())),
                      rate_ * mass_norm_);
  }
  const auto [error, lacking, change, size] = judge(b, u, previous);
  const double target =
      std::max({options.tolerance * std::max(lacking, change), 2e-16 * size, 1e-14 * error});
  return with_error(escalation_.solve(krylov_.get(), u, b, target),
                    std::sqrt(space_.total_nodes()));
}

}  // namespace weft
