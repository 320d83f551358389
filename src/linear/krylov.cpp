#include "linear/krylov.hpp"

#include "linear/bicgstab.hpp"
#include "linear/flexible_cg.hpp"
#include "linear/flexible_gmres.hpp"
#include "linear/pipelined_cg.hpp"

namespace weft {
namespace {

class Refinement final : public KrylovSolver {
 public:
  Refinement(KrylovMethod method, const Algebra& algebra, AddProduct<double> add_product,
             const LinearSystem<float>& system)
      : algebra_(algebra),
        single_(algebra.engine()),
        add_product_(std::move(add_product)),
        krylov_(make_krylov(method, single_, system)),
        correction_(*algebra.engine().device, system.layout),
        residual_(*algebra.engine().device, system.layout),
        step_(*algebra.engine().device, system.layout) {}

  Convergence solve(Vector<double>& x, Vector<double>& residual, double target) override {
    Convergence state{.residual = algebra_.norm(residual)};
    while (state.residual > target && state.iterations < most_iterations) {
      const double unit = state.residual;
      algebra_.convert(residual_, 1 / unit, residual);
      correction_.zero();
      const Convergence pass =
          krylov_->solve(correction_, residual_, std::max(target / unit, deepest_pass));
      algebra_.convert(step_, unit, correction_);
      algebra_.combine(x, {1.0 * x, 1.0 * step_});
      add_product_(residual, -1, step_);
      state = {state.iterations + pass.iterations, algebra_.norm(residual)};
      if (state.residual > 0.999 * unit) break;  // It has met the limit of rounding.
    }
    return state;
  }

 private:
  // How far single precision can be trusted to lower a residual.
  static constexpr double deepest_pass = 1e-4;

  const Algebra& algebra_;
  VectorAlgebra<float> single_;
  AddProduct<double> add_product_;
  std::unique_ptr<Krylov<float>> krylov_;
  Vector<float> correction_;
  Vector<float> residual_;
  Vector<double> step_;
};

}  // namespace

template <class Real>
std::unique_ptr<Krylov<Real>> make_krylov(KrylovMethod method, const VectorAlgebra<Real>& algebra,
                                          LinearSystem<Real> system) {
  switch (method) {
    case KrylovMethod::cg:
      return std::make_unique<FlexibleCg<Real>>(algebra, std::move(system));
    case KrylovMethod::pipelined_cg:
      return std::make_unique<PipelinedCg<Real>>(algebra, std::move(system));
    case KrylovMethod::gmres:
      return std::make_unique<FlexibleGmres<Real>>(algebra, std::move(system));
    default:
      return std::make_unique<BiCgStab<Real>>(algebra, std::move(system));
  }
}

template std::unique_ptr<KrylovSolver> make_krylov(KrylovMethod, const VectorAlgebra<double>&,
                                                   LinearSystem<double>);

std::unique_ptr<KrylovSolver> make_refinement(KrylovMethod method, const Algebra& algebra,
                                              AddProduct<double> add_product,
                                              const LinearSystem<float>& system) {
  return std::make_unique<Refinement>(method, algebra, std::move(add_product), system);
}

}  // namespace weft
