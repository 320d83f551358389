// BiCGStab (van der Vorst 1992), preconditioned from the right.
#pragma once

#include <cmath>
#include <utility>

#include "linear/method.hpp"

namespace weft {

template <class Real>
class BiCgStab final : public Method<Real> {
 public:
  using Method<Real>::Method;

  Convergence solve(Vector<Real>& x, Vector<Real>& residual, double target) override {
    Convergence state{.residual = algebra.norm(residual)};
    while (state.residual > target && state.iterations < this->limit) {
      descend(x, residual, target, state);
    }
    return state;
  }

 private:
  using Method<Real>::algebra, Method<Real>::system, Method<Real>::multiply, Method<Real>::add;

  // Returns early when the residual has become so nearly normal to its shadow that rounding rules.
  void descend(Vector<Real>& x, Vector<Real>& residual, double target, Convergence& state) {
    shadow_.copy_from(residual);
    direction_.copy_from(residual);
    const double shadow_norm = state.residual;
    double overlap = algebra.dot(shadow_, residual);
    const auto move = [&](double length, const Vector<Real>& product) {
      add(x, length, preconditioned_);
      add(residual, -length, product);
      state.residual = algebra.norm(residual);
      return state.residual > target;
    };

    while (state.iterations < this->limit) {
      ++state.iterations;
      system.precondition(preconditioned_, direction_, state.residual);
      multiply(product_, preconditioned_);
      const double length = overlap / algebra.dot(shadow_, product_);
      if (!move(length, product_)) return;

      system.precondition(preconditioned_, residual, state.residual);
      multiply(smoothing_, preconditioned_);
      const auto dots = algebra.dots(smoothing_, {&residual, &smoothing_});
      const double weight = dots[0] / dots[1];
      if (!move(weight, smoothing_)) return;

      const double earlier = std::exchange(overlap, algebra.dot(shadow_, residual));
      if (std::abs(overlap) < 1e-6 * shadow_norm * state.residual) return;
      const double keep = overlap / earlier * length / weight;
      algebra.combine(direction_, {1.0 * residual, keep * direction_, -keep * weight * product_});
    }
  }

  Vector<Real> shadow_ = this->new_vector();
  Vector<Real> direction_ = this->new_vector();
  Vector<Real> preconditioned_ = this->new_vector();
  Vector<Real> product_ = this->new_vector();
  Vector<Real> smoothing_ = this->new_vector();
};

}  // namespace weft
