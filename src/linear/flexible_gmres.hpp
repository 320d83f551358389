// Flexible GMRES (Saad 1993), with one reduction for each iteration.
#pragma once

#include <algorithm>
#include <cmath>
#include <deque>

#include "linear/method.hpp"

namespace weft {

// The small problem min |norm e₁ - H y|, kept triangular by Givens rotations.
class LeastSquares {
 public:
  explicit LeastSquares(double norm) : right_side_{norm} {}

  // Returns the new minimum.
  double add_column(std::vector<double> column) {
    const std::size_t last = columns_.size();
    for (std::size_t i = 0; i < last; ++i) rotations_[i].apply(column[i], column[i + 1]);
    const double length = std::hypot(column[last], column[last + 1]);
    rotations_.push_back({column[last] / length, column[last + 1] / length});
    column[last] = length;
    columns_.push_back(std::move(column));
    right_side_.push_back(0);
    rotations_[last].apply(right_side_[last], right_side_[last + 1]);
    return std::abs(right_side_.back());
  }

  [[nodiscard]] std::vector<double> solution() const {
    std::vector<double> y(right_side_.begin(), right_side_.end() - 1);
    for (std::size_t j = y.size(); j-- > 0;) {
      y[j] /= columns_[j][j];
      for (std::size_t i = 0; i < j; ++i) y[i] -= columns_[j][i] * y[j];
    }
    return y;
  }

 private:
  struct Rotation {
    double cosine;
    double sine;
    void apply(double& a, double& b) const {
      const double rotated = cosine * a + sine * b;
      b = cosine * b - sine * a;
      a = rotated;
    }
  };

  std::vector<std::vector<double>> columns_;
  std::vector<Rotation> rotations_;
  std::vector<double> right_side_;
};

template <class Real>
class FlexibleGmres final : public Method<Real> {
 public:
  using Method<Real>::Method;

  Convergence solve(Vector<Real>& x, Vector<Real>& residual, double target) override {
    Convergence state;
    while (true) {
      const double before = std::sqrt(algebra.dot(residual, residual));
      // A whole cycle that gains nothing has met the limit of rounding.
      const bool stalled = state.iterations > 0 && before > 0.999 * state.residual;
      state.residual = before;
      if (!(before > target) || stalled || state.iterations >= this->limit) return state;

      std::vector<Scaled<Real>> correction;
      const double after = cycle(correction, residual, before, target);
      state.iterations += static_cast<int>(correction.size());
      if (!(after > target)) {
        correction.insert(correction.begin(), 1.0 * x);
        algebra.combine(x, correction);
        return {state.iterations, after};
      }
      algebra.combine(basis_[0], correction);
      algebra.combine(x, {1.0 * x, 1.0 * basis_[0]});
      system.add_product(residual, -1, basis_[0]);
    }
  }

 private:
  using Method<Real>::algebra, Method<Real>::system;

  static constexpr bool is_single = std::is_same_v<Real, float>;
  static constexpr int longest_cycle = 24;
  // Classical Gram-Schmidt loses orthogonality as the square of the residual's fall.
  static constexpr double deepest_cycle = is_single ? 1e-3 : 1e-6;
  static constexpr double rounding = is_single ? 1e-7 : 1e-14;

  // Finds a correction, and returns the norm of the residual that it would leave.
  double cycle(std::vector<Scaled<Real>>& correction, const Vector<Real>& residual, double norm,
               double target) {
    const double enough = std::max(target, deepest_cycle * norm);
    LeastSquares problem(norm);
    std::vector<Scaled<Real>> next{(1 / norm) * residual};
    for (int j = 0; j < longest_cycle && norm > enough; ++j) {
      algebra.combine(at(basis_, j), next);
      system.precondition(at(directions_, j), basis_[j], 1);
      Vector<Real>& product = at(basis_, j + 1);
      this->multiply(product, directions_[j]);

      std::vector<const Vector<Real>*> vectors;
      for (int i = 0; i <= j + 1; ++i) vectors.push_back(&basis_[i]);
      std::vector<double> column = algebra.dots(product, vectors);
      // What is left of the product has its length by Pythagoras, down to where that cancels.
      double left = column.back();
      for (int i = 0; i <= j; ++i) left -= column[i] * column[i];
      column.back() = std::sqrt(std::max(left, rounding * column.back()));

      next = {(1 / column.back()) * product};
      for (int i = 0; i <= j; ++i) next.push_back((-column[i] / column.back()) * basis_[i]);
      norm = problem.add_column(column);
    }
    for (const double factor : problem.solution()) {
      correction.push_back(factor * directions_[correction.size()]);
    }
    return norm;
  }

  // Vectors are made as they are needed, since most solves take only a few.
  Vector<Real>& at(std::deque<Vector<Real>>& vectors, std::size_t i) {
    if (i == vectors.size()) vectors.push_back(this->new_vector());
    return vectors[i];
  }

  std::deque<Vector<Real>> basis_;
  std::deque<Vector<Real>> directions_;
};

}  // namespace weft
