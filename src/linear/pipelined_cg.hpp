// Pipelined conjugate gradients (Ghysels & Vanroose 2014), in a flexible form. Its one reduction
// travels while the preconditioner B and the operator A work.
#pragma once

#include <cmath>

#include "linear/method.hpp"

namespace weft {

template <class Real>
class PipelinedCg final : public Method<Real> {
 public:
  using Method<Real>::Method;

  Convergence solve(Vector<Real>& x, Vector<Real>& residual, double target) override {
    Convergence state{.residual = std::sqrt(algebra.dot(residual, residual))};
    while (state.residual > target && state.iterations < this->limit) {
      descend(x, residual, std::max(target, deepest_run * state.residual), state);
    }
    return state;
  }

 private:
  using Method<Real>::algebra, Method<Real>::system, Method<Real>::multiply, Method<Real>::add;

  // The recurrences drift by the preconditioner's rounding, which may be of single precision.
  static constexpr double deepest_run = 1e-4;

  // A vector v, with A v.
  struct Pair {
    Vector<Real> vector;
    Vector<Real> product;
  };

  void descend(Vector<Real>& x, Vector<Real>& residual, double target, Convergence& state) {
    precondition(proposal_, residual, state.residual);
    for (double curvature = 0; state.iterations < this->limit; ++state.iterations) {
      std::vector<double> sums =
          algebra.own_dots(proposal_.vector, {&residual, &proposal_.product, &direction_.product});
      sums.push_back(algebra.own_dots(residual, {&residual})[0]);
      algebra.engine().ranks.sum_while(
          sums, [&] { precondition(next_, proposal_.product, state.residual); });
      state.residual = std::sqrt(sums[3]);
      if (!(state.residual > target)) return;

      const double overlap = curvature == 0 ? 0 : sums[2] / curvature;
      curvature = sums[1] - overlap * sums[2];
      const double length = sums[0] / curvature;
      turn(direction_, proposal_, overlap);
      turn(change_, next_, overlap);
      add(x, length, direction_.vector);
      add(residual, -length, direction_.product);
      add(proposal_.vector, -length, change_.vector);
      add(proposal_.product, -length, change_.product);
    }
  }

  void precondition(Pair& result, const Vector<Real>& residual, double norm) const {
    system.precondition(result.vector, residual, norm);
    multiply(result.product, result.vector);
  }

  void turn(Pair& pair, const Pair& towards, double overlap) const {
    algebra.combine(pair.vector, {1.0 * towards.vector, -overlap * pair.vector});
    algebra.combine(pair.product, {1.0 * towards.product, -overlap * pair.product});
  }

  [[nodiscard]] Pair new_pair() const { return {this->new_vector(), this->new_vector()}; }

  Pair proposal_ = new_pair();   // B r
  Pair next_ = new_pair();       // B A B r
  Pair direction_ = new_pair();  // p
  Pair change_ = new_pair();     // B A p
};

}  // namespace weft
