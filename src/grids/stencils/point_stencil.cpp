#include "grids/stencils/point_stencil.hpp"

#include <algorithm>
#include <cmath>

#include "grids/stencils/differences.kernel.hpp"
#include "grids/stencils/summation_by_parts.hpp"

namespace weft::grids {
namespace {

using Wave = std::vector<Precise>;

// The points within which a boundary changes the shortest waves by more than rounding.
constexpr int bent_points = 16;
constexpr int half_line_points = 64;

// (-1)ⁱ times a power of the distance from `middle`.
Precise sawtooth(int i, int power, Precise middle, Precise scale) {
  return (i % 2 == 0 ? 1 : -1) * std::pow((i - middle) / scale, power);
}

// The shortest waves that a line with one end holds at the lowest frequencies. Far from the end
// each is a sawtooth times a power, and its first difference is everywhere the same combination of
// the earlier ones. That leaves out the boundary point, whose equation a condition may replace.
std::vector<Wave> waves_at_an_end(int count, int radius, Precise middle, Precise scale) {
  const SummationByParts parts(radius, half_line_points);
  const auto entry = [&](int i, int j) -> Precise {
    if (i < parts.rows) return j < parts.rows + radius ? parts.skew[i][j] / parts.weights[i] : 0;
    if (i == j || std::abs(j - i) > radius) return 0;
    return (j > i ? 1 : -1) * kernel::weights::central(radius, std::abs(j - i), 1);
  };
  std::vector<Wave> waves;
  for (int power = 0; power < count; ++power) {
    Wave wave;
    for (int i = 0; i < half_line_points; ++i) wave.push_back(sawtooth(i, power, middle, scale));
    std::vector<Equation> equations(bent_points);
    for (int i = 1; i <= bent_points; ++i) {
      Equation& equation = equations[i - 1];
      for (int j = 0; j < bent_points; ++j) equation.factors.push_back(entry(i, j));
      for (int j = 0; j < half_line_points; ++j) equation.result -= entry(i, j) * wave[j];
      for (int lower = 0; lower < power; ++lower) {
        for (int j = -radius; j <= radius; ++j) {
          equation.result += entry(bent_points, bent_points + j) *
                             std::abs(kernel::weights::alternating(power, lower)) *
                             sawtooth(j, power - lower, 0, scale) * waves[lower][i];
        }
      }
    }
    for (int j = 0; const Precise bend : shortest_solution(equations)) wave[j++] += bend;
    waves.push_back(wave);
  }
  return waves;
}

// On the row's points.
std::vector<Wave> shortest_waves(PointAccuracy accuracy, const Grid& grid, int axis,
                                 std::optional<int> first) {
  const int width = accuracy.width();
  const int beyond = grid.axes[axis].points - first.value_or(0) - width;
  const int gap = std::min(first.value_or(0), beyond);
  const Precise middle = (width - 1) / 2.0L;
  std::vector<Wave> waves(accuracy.smoothness);
  if (!first || !grid.is_bounded(axis) || gap >= bent_points || waves.empty()) {
    for (int power = 0; power < accuracy.smoothness; ++power) {
      for (int j = 0; j < width; ++j) waves[power].push_back(sawtooth(j, power, middle, middle));
    }
    return waves;
  }
  waves = waves_at_an_end(accuracy.smoothness, grid.radius(axis), gap + middle, middle);
  for (Wave& wave : waves) {
    wave = Wave(wave.begin() + gap, wave.begin() + gap + width);
    if (beyond < *first) std::ranges::reverse(wave);
  }
  return waves;
}

}  // namespace

PointStencil::PointStencil(PointAccuracy accuracy, const Grid& grid, int axis,
                           std::optional<int> first) {
  const int width = accuracy.width();
  std::vector<Equation> equations(accuracy.moments);
  for (int power = 0; power < accuracy.moments; ++power) {
    for (int j = 0; j < width; ++j)
      equations[power].factors.push_back(std::pow((2.0L * j + 1) / width - 1, power));
  }
  for (const Wave& wave : shortest_waves(accuracy, grid, axis, first)) equations.push_back({wave});
  for (int power = 0; power < accuracy.moments; ++power) {
    equations[power].result = 1;
    const std::vector<Precise> solution = shortest_solution(equations);
    basis_.emplace_back(solution.begin(), solution.end());
    equations[power].result = 0;
  }
}

std::vector<Scalar> PointStencil::weights(const Scalar& place, int derivative) const {
  std::vector<Scalar> weights(basis_.front().size());
  const double scale = 2.0 / static_cast<double>(weights.size());
  const Scalar scaled = (place + 0.5) * scale - 1;
  for (int power = static_cast<int>(basis_.size()) - 1; power >= derivative; --power) {
    double factor = 1;
    for (int k = 0; k < derivative; ++k) factor *= (power - k) * scale;
    for (std::size_t j = 0; j < weights.size(); ++j)
      weights[j] = weights[j] * scaled + factor * basis_[power][j];
  }
  for (Scalar& weight : weights) {
    if (weight.constant() && std::abs(weight.label().value) < 1e-14) weight = 0;
  }
  return weights;
}

}  // namespace weft::grids
