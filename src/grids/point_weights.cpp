#include "grids/point_weights.hpp"

#include <algorithm>
#include <cmath>

#include "expression/rewrite.hpp"
#include "grids/closures.hpp"
#include "grids/shortest_solution.hpp"

namespace weft::grids {
namespace {

using expression::Operation;

Scalar is_less(const Scalar& a, const Scalar& b) { return combine(Operation::less, {a, b}); }
Scalar rounded_down(const Scalar& a) { return combine(Operation::floor, {a}); }
Scalar smaller(const Scalar& a, const Scalar& b) { return combine(Operation::min, {a, b}); }
Scalar clamped(const Scalar& a, double least, double most) {
  return smaller(combine(Operation::max, {a, least}), most);
}

// Every choice is made halfway between whole numbers, where rounding cannot sway it.
Scalar entry_of(const std::vector<Scalar>& table, const Scalar& index, const Scalar& beyond) {
  Scalar entry = beyond;
  for (std::size_t i = table.size(); i-- > 0;)
    entry = choose(is_less(index, static_cast<double>(i) + 0.5), table[i], entry);
  return entry;
}

Scalar to_nearest_end(const Axis& line, const Scalar& index) {
  return smaller(index, line.points - 1 - index);
}

// The first serves where it can be centred, and the last elsewhere.
std::vector<PointStencil> stencils_for(const Grid& grid, int axis, int more_moments,
                                       bool is_on_face) {
  const Axis& line = grid.axes[axis];
  const auto within_axis = [&](int moments, int smoothness) {
    if (line.periodic) return PointStencil(moments + more_moments, smoothness);
    moments = std::min(moments + more_moments, line.points);
    return PointStencil(moments, std::min(smoothness, line.points - moments));
  };
  if (is_on_face && more_moments == 0) return {PointStencil(1, 0)};
  if (!line.has_first_differences) return {within_axis(grid.accuracy, 0)};
  // Smoothing blurs, which further moments undo. At second order they would make weights negative.
  const int sharpening = grid.accuracy == 2 ? 0 : (grid.accuracy == 4 ? 2 : 4);
  const int at_edge = std::min(grid.accuracy, 4);
  std::vector stencils{within_axis(grid.accuracy + sharpening, grid.accuracy)};
  if (!line.periodic && grid.accuracy > 2) stencils.push_back(within_axis(at_edge, at_edge));
  return stencils;
}

Scalar centred_first(const PointStencil& stencil, const Scalar& index) {
  return rounded_down(index + (1 - stencil.width() / 2.0));
}

Scalar first_of(const PointStencil& stencil, const Axis& line, const Scalar& index) {
  const Scalar first = centred_first(stencil, index);
  return line.periodic ? first : clamped(first, 0, line.points - stencil.width());
}

Scalar fits(const PointStencil& stencil, const Axis& line, const Scalar& index) {
  return combine(Operation::equal, {first_of(stencil, line, index), centred_first(stencil, index)});
}

// Times the spacing to the power of the derivative and one.
Scalar spread_by(const PointStencil& stencil, const Grid& grid, int axis, const Scalar& index,
                 int derivative) {
  const Axis& line = grid.axes[axis];
  const Scalar first = first_of(stencil, line, index);
  const std::vector<Scalar> weights = stencil.weights(index - first, derivative);
  Scalar from_first = (expression::position(axis) - line.min) * (1 / line.spacing) - first;
  std::vector<Scalar> shares(std::min(stencil.width(), line.points));
  if (line.periodic) {
    from_first = from_first - line.points * rounded_down((from_first + 0.5) * (1.0 / line.points));
    for (std::size_t j = 0; j < weights.size(); ++j)
      shares[j % shares.size()] = shares[j % shares.size()] + weights[j];
    return entry_of(shares, from_first, 0);
  }
  const std::vector<double> lengths = edge_weights(grid, axis);
  for (int j = 0; j < stencil.width(); ++j) {
    shares[j] =
        weights[j] / entry_of({lengths.begin(), lengths.end()}, to_nearest_end(line, first + j), 1);
  }
  return choose(is_less(from_first, -0.5), 0, entry_of(shares, from_first, 0));
}

Scalar spread(const Scalar& delta, const Grid& grid) {
  const int axis = delta.axis();
  const Axis& line = grid.axes[axis];
  const auto derivative = static_cast<int>(delta.label().value);
  Scalar index = (delta.argument() - line.min) / line.spacing;
  const std::optional<double> fixed = index.constant();
  if (fixed) index = snapped(*fixed);
  const bool is_on_point = fixed && index == std::round(*fixed);
  // A source that leaves fades within one spacing.
  const Scalar within = line.periodic || fixed ? 1 : clamped(1 + to_nearest_end(line, index), 0, 1);
  if (!line.periodic) index = clamped(index, 0, line.points - 1);

  // On a point, an odd number keeps the symmetry.
  const int more_moments = (derivative + 1) / 2 * 2 - (is_on_point && derivative > 0 ? 1 : 0);
  const std::vector<PointStencil> stencils =
      stencils_for(grid, axis, more_moments, !line.periodic && to_nearest_end(line, index) == 0);
  const Scalar shares = choose(fits(stencils.front(), line, index),
                               spread_by(stencils.front(), grid, axis, index, derivative),
                               spread_by(stencils.back(), grid, axis, index, derivative));
  return within * (std::pow(-1 / line.spacing, derivative) / line.spacing) * shares;
}

}  // namespace

double snapped(double index) {
  return std::abs(index - std::round(index)) < 1e-9 ? std::round(index) : index;
}

Scalar with_spread_sources(const Scalar& formula, const Grid& grid) {
  return rewrite(formula, [&](const Scalar& node, std::vector<Scalar> arguments) {
    return node.operation() == Operation::delta ? spread(node, grid)
                                                : with_arguments(node, std::move(arguments));
  });
}

PointStencil::PointStencil(int moments, int smoothness) {
  const int width = moments + smoothness;
  std::vector<Equation> equations(width);
  for (int row = 0; row < width; ++row) {
    for (int j = 0; j < width; ++j) {
      const Precise place = (2.0L * j + 1) / width - 1;
      equations[row].factors.push_back(row < moments ? std::pow(place, row)
                                                     : std::pow(place, row - moments) *
                                                           (j % 2 == 0 ? 1 : -1));
    }
  }
  for (int power = 0; power < moments; ++power) {
    equations[power].result = 1;
    const std::vector<Precise> solution = shortest_solution(equations);
    basis_.emplace_back(solution.begin(), solution.end());
    equations[power].result = 0;
  }
}

std::vector<Scalar> PointStencil::weights(const Scalar& place, int derivative) const {
  const double scale = 2.0 / width();
  const Scalar scaled = (place + 0.5) * scale - 1;
  std::vector<Scalar> weights(width());
  for (int power = static_cast<int>(basis_.size()) - 1; power >= derivative; --power) {
    double factor = 1;
    for (int k = 0; k < derivative; ++k) factor *= (power - k) * scale;
    for (int j = 0; j < width(); ++j) weights[j] = weights[j] * scaled + factor * basis_[power][j];
  }
  for (Scalar& weight : weights) {
    if (weight.constant() && std::abs(weight.label().value) < 1e-14) weight = 0;
  }
  return weights;
}

Receivers::Receivers(const Grid& grid, int axis)
    : line_(grid.axes[axis]), nodes_(axis < grid.dimension ? grid.accuracy : 1) {
  if (grid.has_point_sources && line_.has_first_differences)
    stencils_ = stencils_for(grid, axis, 0, false);
}

int Receivers::widest() const { return stencils_.empty() ? nodes_ : stencils_.front().width(); }

Receivers::Window Receivers::at(double index) const {
  if (stencils_.empty() || (!line_.periodic && to_nearest_end(line_, index) == 0)) {
    int first = static_cast<int>(index) - (nodes_ - 1) / 2;
    if (!line_.periodic) first = std::clamp(first, 0, line_.points - nodes_);
    return {first, difference_weights(0, nodes_, index - first)};
  }
  const PointStencil& stencil =
      fits(stencils_.front(), line_, index) == 1 ? stencils_.front() : stencils_.back();
  Window window{static_cast<int>(first_of(stencil, line_, index).label().value)};
  for (const Scalar& weight : stencil.weights(index - window.first, 0))
    window.weights.push_back(weight.label().value);
  return window;
}

}  // namespace weft::grids
