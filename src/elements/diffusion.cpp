#include "elements/diffusion.hpp"

#include "elements/operators.hpp"

namespace weft {
namespace {

// At about this length, a direct solve costs as much as three iterations.
constexpr int longest_direct = 500;

template <class Real>
KernelSource source_of(std::string_view kernel) {
  return {"elements/diffusion.kernel.hpp", fmt::format("{}<{}>", kernel, type_name<Real>)};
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
      add_product_(product<double>(constrained, diffusion.varying)),
      direct_(options.preconditioner == Preconditioner::automatic && diffusion.varying == nullptr &&
                      diffusion.absorption == nullptr
                  ? TensorSolver::make(space, algebra, constrained, diffusion.components,
                                       longest_direct)
                  : nullptr),
      krylov_(direct_ ? nullptr : make_method(constrained)) {}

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
std::shared_ptr<Vector<Real>> DiffusionSolver::inverse_diagonal() {
  auto inverse = std::make_shared<Vector<Real>>(space_.field<Real>());
  const auto stiffness = space_.shared<Field>("stiffness diagonal", [&] {
    return Field(space_.device(), space_.layout(), operators::stiffness_diagonal(space_));
  });
  const Kernel<kernel::InvertDiagonal<Real>> invert(space_.device(),
                                                    source_of<Real>("InvertDiagonal"));
  update_diagonal_ = [=, this, mass = operators::mass(space_)] {
    invert.launch(space_.nodes(), {.inverse = inverse->data(),
                                   .stiffness = stiffness->data(),
                                   .mass = mass->data(),
                                   .varying = data_of(diffusion_.varying),
                                   .absorption = data_of(diffusion_.absorption),
                                   .diffusivity = diffusion_.diffusivity,
                                   .rate = rate_});
  };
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
    return make_krylov<double>(options_.method, algebra_,
                               {layout, add_product_, preconditioner<double>()});
  }
  if (diffusion_.varying != nullptr) varying_single_ = space_.field<float>();
  const auto single = product<float>(constrained, varying_single_ ? &*varying_single_ : nullptr);
  if (is_fused)
    return make_diagonal_cg(algebra_, layout, add_product_, single, *inverse_diagonal<float>());
  return make_refinement(options_.method, algebra_, add_product_,
                         {layout, single, preconditioner<float>()});
}

Convergence DiffusionSolver::solve(Field& u, Field& b, double rate, const SolveOptions& options) {
  const bool varies = diffusion_.varying != nullptr || diffusion_.absorption != nullptr;
  if (std::exchange(rate_, rate) != rate || varies) update_diagonal_();
  if (varying_single_) algebra_.convert(*varying_single_, 1, *diffusion_.varying);

  if (direct_) {
    return direct_->solve(u, b, {diffusion_.diffusivity, rate, add_product_},
                          [&](double norm) { return options.target(norm, space_.volume()); });
  }
  const bool is_relative = !options.absolute_tolerance;
  double norm = is_relative ? algebra_.norm(b) : 0;
  add_product_(b, -1, u);
  // Boundary values belong to the right-hand side, and from rest they are all of it.
  if (is_relative) norm = std::max(norm, algebra_.norm(b));
  return krylov_->solve(u, b, options.target(norm, space_.volume()));
}

}  // namespace weft
