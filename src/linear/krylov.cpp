#include "linear/krylov.hpp"

#include <algorithm>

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
    while (state.residual > target && state.iterations < limit) {
      const double unit = state.residual;
      algebra_.convert(residual_, 1 / unit, residual);
      correction_.zero();
      krylov_->limit = limit - state.iterations;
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

class Judged final : public KrylovSolver {
 public:
  Judged(Size size, std::unique_ptr<KrylovSolver> krylov, const Algebra& algebra,
         AddProduct<double> add_product)
      : size_(std::move(size)),
        krylov_(std::move(krylov)),
        algebra_(algebra),
        add_product_(std::move(add_product)) {}

  Convergence solve(Vector<double>& x, Vector<double>& residual, double target) override {
    if (step_.size() == 0) {
      step_ = {*algebra_.engine().device, x.layout()};
      rest_ = {*algebra_.engine().device, x.layout()};
    }
    Convergence state{.residual = size_(residual)};
    while (state.residual > target && state.iterations < limit) {
      const double before = algebra_.norm(residual);
      const double fall = std::clamp(0.5 * target / state.residual, 1e-11, 0.1);
      rest_.copy_from(residual);
      step_.zero();
      krylov_->limit = limit - state.iterations;
      state.iterations += krylov_->solve(step_, rest_, fall * before).iterations;
      algebra_.combine(x, {1.0 * x, 1.0 * step_});
      add_product_(residual, -1, step_);
      state.residual = size_(residual);
      if (algebra_.norm(residual) > 0.9 * before) break;
    }
    return state;
  }

 private:
  Size size_;
  std::unique_ptr<KrylovSolver> krylov_;
  const Algebra& algebra_;
  AddProduct<double> add_product_;
  Vector<double> step_;
  Vector<double> rest_;
};

}  // namespace

std::unique_ptr<KrylovSolver> judged_by(Size size, std::unique_ptr<KrylovSolver> krylov,
                                        const Algebra& algebra, AddProduct<double> add_product) {
  return std::make_unique<Judged>(std::move(size), std::move(krylov), algebra,
                                  std::move(add_product));
}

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
