// Flexible conjugate gradients (Notay 2000).
#pragma once

#include "linear/method.hpp"

namespace weft {

template <class Real>
class FlexibleCg final : public Method<Real> {
 public:
  using Method<Real>::Method;

  Convergence solve(Vector<Real>& x, Vector<Real>& residual, double target) override {
    Convergence state{.residual = algebra.norm(residual)};
    double curvature = 0;
    for (; state.residual > target && state.iterations < this->limit; ++state.iterations) {
      if (state.iterations == 0) {
        system.precondition(direction_, residual, state.residual);
      } else {
        system.precondition(preconditioned_, residual, state.residual);
        const double overlap = algebra.dot(preconditioned_, product_) / curvature;
        algebra.combine(direction_, {1.0 * preconditioned_, -overlap * direction_});
      }
      multiply(product_, direction_);
      const auto dots = algebra.dots(direction_, {&product_, &residual});
      curvature = dots[0];
      const double length = dots[1] / curvature;
      add(x, length, direction_);
      add(residual, -length, product_);
      state.residual = algebra.norm(residual);
    }
    return state;
  }

 private:
  using Method<Real>::algebra, Method<Real>::system, Method<Real>::multiply, Method<Real>::add;

  Vector<Real> preconditioned_ = this->new_vector();
  Vector<Real> direction_ = this->new_vector();
  Vector<Real> product_ = this->new_vector();
};

}  // namespace weft
