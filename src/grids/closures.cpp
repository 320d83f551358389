#include "grids/closures.hpp"

#include <cmath>
#include <numeric>

#include "grids/differences.kernel.hpp"

namespace weft::grids {
namespace {

using Real = long double;
using Weights = std::vector<Real>;

struct Equation {
  Weights factors;
  Real result = 0;
};

// The shortest solution of equations that agree, but may be too few or repeat each other.
Weights shortest_solution(std::vector<Equation> equations) {
  const auto dot = [](const Weights& a, const Weights& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), Real{0});
  };
  Weights solution(equations.front().factors.size());
  for (auto first = equations.begin(); first != equations.end(); ++first) {
    const Real square = dot(first->factors, first->factors);
    if (square < 1e-20) continue;
    for (std::size_t i = 0; i < solution.size(); ++i)
      solution[i] += first->result / square * first->factors[i];
    for (auto later = first + 1; later != equations.end(); ++later) {
      const Real share = dot(first->factors, later->factors) / square;
      for (std::size_t i = 0; i < solution.size(); ++i)
        later->factors[i] -= share * first->factors[i];
      later->result -= share * first->result;
    }
  }
  return solution;
}

// Summation by parts (Strand 1994): D = H⁻¹Q, with H symmetric and Q antisymmetric but for its
// corner, which bounds the energy. Of those that are exact for cubics, this is the nearest to the
// interior's.
class SummationByParts {
 public:
  explicit SummationByParts(int accuracy)
      : rows_(accuracy == 4 ? 5 : 6),
        norm_(rows_, Weights(rows_)),
        skew_(rows_, Weights(rows_ + accuracy / 2)) {
    for (int i = 0; i < rows_; ++i) {
      norm_[i][i] = 1;
      for (int j = 1; j <= accuracy / 2; ++j) {
        skew_[i][i + j] = kernel::weights::central(accuracy / 2, j, 1);
        if (j <= i) skew_[i][i - j] = -skew_[i][i + j];
      }
      // A diagonal H is stable with variable coefficients too, but too inexact at accuracy 4.
      for (int j = i; j < rows_; ++j) {
        if (j == i || (accuracy == 4 && i > 0)) unknowns_.push_back({&norm_, i, j, 1});
        if (j > i) unknowns_.push_back({&skew_, i, j, -1});
      }
    }
    skew_[0][0] = -0.5;
    make_exact();
  }

  [[nodiscard]] Rows difference() const {
    Rows result(rows_);
    for (std::size_t column = 0; column < skew_.front().size(); ++column) {
      std::vector<Equation> equations;
      equations.reserve(rows_);
      for (int i = 0; i < rows_; ++i) equations.push_back({norm_[i], skew_[i][column]});
      for (int i = 0; const Real weight : shortest_solution(equations))
        result[i++].push_back(static_cast<double>(weight));
    }
    return result;
  }

 private:
  struct Unknown {
    std::vector<Weights>* matrix;
    int row;
    int column;
    int symmetry;

    void add(Real change) const {
      (*matrix)[row][column] += change;
      if (row != column) (*matrix)[column][row] += symmetry * change;
    }
  };

  // Of Q xᵏ = k H xᵏ⁻¹.
  [[nodiscard]] Real residual(int row, int power) const {
    Real sum = 0;
    for (int j = 0; j < std::ssize(skew_[row]); ++j) {
      const Real x = j - 3;
      sum += skew_[row][j] * std::pow(x, power);
      if (j < rows_ && power > 0) sum -= power * norm_[row][j] * std::pow(x, power - 1);
    }
    return sum;
  }

  void make_exact() {
    std::vector<Equation> equations;
    for (int power = 0; power <= 3; ++power) {
      for (int row = 0; row < rows_; ++row) {
        Equation& equation = equations.emplace_back(Equation{.result = -residual(row, power)});
        for (const Unknown& unknown : unknowns_) {
          unknown.add(1);
          equation.factors.push_back(std::round(residual(row, power) + equation.result));
          unknown.add(-1);
        }
      }
    }
    for (std::size_t i = 0; const Real change : shortest_solution(equations))
      unknowns_[i++].add(change);
  }

  int rows_;
  std::vector<Weights> norm_;
  std::vector<Weights> skew_;
  std::vector<Unknown> unknowns_;
};

}  // namespace

std::vector<double> difference_weights(int derivative, int count, double at) {
  std::vector<double> weights;
  for (int node = 0; node < count; ++node) {
    std::array<Real, 3> series{1};  // Of the node's Lagrange polynomial, about `at`.
    for (int other = 0; other < count; ++other) {
      if (other == node) continue;
      for (int k = 2; k >= 0; --k)
        series[k] = (series[k] * (at - other) + (k > 0 ? series[k - 1] : 0)) / (node - other);
    }
    weights.push_back(static_cast<double>(series[derivative] * std::max(1, derivative)));
  }
  return weights;
}

Rows closure(int derivative, int accuracy, int points, Purpose purpose) {
  const bool is_stepping = purpose == Purpose::stepping;
  if (is_stepping && derivative == 1 && accuracy > 2 && points >= 12)
    return SummationByParts(accuracy).difference();
  // The first derivative sums by parts under the trapezoidal rule, so fluxes conserve the mean.
  if (is_stepping && accuracy == 2 && derivative == 1) return {difference_weights(1, 2, 0)};

  const int count = std::min(accuracy, 4) + derivative;
  Rows rows;
  for (int row = 0; row < accuracy / 2; ++row) {
    rows.push_back(row < 2 ? difference_weights(derivative, count, row)
                           : difference_weights(derivative, 5, 2));
    rows.back().insert(rows.back().begin(), std::max(0, row - 2), 0);
    rows.back().resize(accuracy == 8 ? 6 : count);
  }
  return rows;
}

}  // namespace weft::grids
