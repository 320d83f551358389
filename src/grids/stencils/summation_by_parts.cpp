#include "grids/stencils/summation_by_parts.hpp"

#include <algorithm>
#include <functional>

#include "grids/stencils/differences.kernel.hpp"

namespace weft::grids {
namespace {

// What the differences of the powers of x lack of being exact, in every row.
std::vector<Precise> residuals_of(const SummationByParts& parts) {
  const int n = static_cast<int>(parts.weights.size());
  std::vector<Precise> residuals;
  std::vector<Precise> value(n, 1);
  std::vector<Precise> slope(n);
  std::vector<Precise> curvature(n);
  for (int power = 0; power <= parts.degree + 1; ++power) {
    for (int i = 0; i < (n + 1) / 2; ++i) {
      Precise first = -parts.weights[i] * slope[i];
      Precise second = -parts.weights[i] * curvature[i] - (i == 0 ? slope[0] : 0);
      for (int j = 0; j < n; ++j) {
        first += parts.skew[i][j] * value[j];
        second += parts.links[i][j] * (value[j] - value[i]);
      }
      if (power <= parts.degree) residuals.push_back(first);
      residuals.push_back(second);
    }
    for (int i = 0; i < n; ++i) {
      const Precise x = (i - 3) / 4.0L;
      curvature[i] = curvature[i] * x + slope[i] / 2;
      slope[i] = slope[i] * x + value[i] / 4;
      value[i] *= x;
    }
  }
  return residuals;
}

using Change = std::function<void(Precise)>;

// The entries within a block at both ends. Those that join distant points are made to change less,
// which keeps the eigenvalues within those of the central differences, and diffusion stable in any
// medium.
std::vector<Change> changes_within(SummationByParts& parts, int block) {
  const int last = static_cast<int>(parts.weights.size()) - 1;
  std::vector<Change> changes;
  const auto add = [&](SummationByParts::Matrix& matrix, int i, int j, int symmetry) {
    changes.emplace_back([=, &matrix](Precise amount) {
      amount /= (j - i) * (j - i);
      matrix[i][j] += amount;
      matrix[j][i] += symmetry * amount;
      matrix[last - i][last - j] += symmetry * amount;
      matrix[last - j][last - i] += amount;
    });
  };
  for (int i = 0; i < block; ++i) {
    changes.emplace_back([=, &parts](Precise amount) {
      parts.weights[i] += amount;
      parts.weights[last - i] += amount;
    });
    for (int j = i + 1; j < block; ++j) {
      add(parts.skew, i, j, -1);
      add(parts.links, i, j, 1);
    }
  }
  return changes;
}

// Of the operators that are exact enough, takes the nearest.
void make_exact(SummationByParts& parts, int block) {
  const std::vector<Change> changes = changes_within(parts, block);
  std::vector<Equation> equations;
  for (const Precise residual : residuals_of(parts)) equations.push_back({.result = -residual});
  for (const Change& change : changes) {
    change(1);
    for (std::size_t i = 0; const Precise residual : residuals_of(parts)) {
      equations[i].factors.push_back(residual + equations[i].result);
      ++i;
    }
    change(-1);
  }
  for (std::size_t i = 0; const Precise amount : shortest_solution(equations)) changes[i++](amount);
}

}  // namespace

SummationByParts::SummationByParts(int radius, int points)
    : rows(radius == 1 ? 1 : 2 * std::min(radius, 3)), degree(std::min(radius, 3)) {
  const int n = std::min(points, 2 * (rows + radius));
  weights.assign(n, 1);
  skew = links = Matrix(n, std::vector<Precise>(n));
  for (int i = 0; i < n; ++i) {
    for (int j = i + 1; j <= i + radius && j < n; ++j) {
      skew[i][j] = kernel::weights::central(radius, j - i, 1);
      skew[j][i] = -skew[i][j];
      links[i][j] = links[j][i] = kernel::weights::central(radius, j - i, 2);
    }
  }
  weights.front() = weights.back() = skew.back().back() = 0.5;
  skew[0][0] = -0.5;
  if (radius == 1) return;

  // On a short axis the two blocks are one.
  const bool is_short = n < 2 * rows;
  make_exact(*this, is_short ? n : rows);
  if (is_short) rows = (n + 1) / 2;
}

}  // namespace weft::grids
