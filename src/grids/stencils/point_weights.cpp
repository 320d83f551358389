#include "grids/stencils/point_weights.hpp"

#include <algorithm>
#include <cmath>

#include "expression/rewrite.hpp"
#include "grids/stencils/closures.hpp"

namespace weft::grids {
namespace {

using expression::Operation;

// Every choice is made halfway between whole numbers, where rounding cannot sway it.
Scalar entry_of(const std::vector<Scalar>& table, const Scalar& index, const Scalar& beyond) {
  Scalar entry = beyond;
  for (std::size_t i = table.size(); i-- > 0;)
    entry = choose(is_less(index, static_cast<double>(i) + 0.5), table[i], entry);
  return entry;
}

std::optional<int> whole(const Scalar& index) {
  if (!index.constant()) return std::nullopt;
  return static_cast<int>(index.label().value);
}

Scalar to_nearest_end(const Axis& line, const Scalar& index) {
  return min(index, line.points - 1 - index);
}

bool is_at_an_end(const Axis& line, const Scalar& index) {
  return !line.periodic && to_nearest_end(line, index) == 0;
}

// The first serves where it can be centred, and the second elsewhere.
std::array<PointAccuracy, 2> accuracies_for(const Grid& grid, int axis, int derivative,
                                            bool is_on_point) {
  const Axis& line = grid.axes[axis];
  const int more = (derivative + 1) / 2 * 2;
  const auto within_axis = [&](int moments, int smoothness) {
    moments += more;
    if (smoothness > 0) smoothness += more;
    if (line.periodic) return PointAccuracy{moments, smoothness};
    moments = std::min(moments, line.points);
    return PointAccuracy{moments, std::min(smoothness, (line.points - moments) / 2 * 2)};
  };
  const int order = grid.accuracy;
  const int odd = is_on_point && derivative > 0 ? 1 : 0;  // That width keeps the symmetry.
  if (!line.has_first_differences) return {within_axis(order - odd, 0), within_axis(order, 0)};
  // Smoothing blurs, which further moments undo. At second order they would make weights negative.
  if (order == 2) return {within_axis(2 - odd, 2), within_axis(2, 2)};
  return {within_axis(order + (order == 4 ? 2 : 4) - odd, order), within_axis(6, 4)};
}

Scalar centred_first(PointAccuracy accuracy, const Scalar& index) {
  return floor(index + (1 - accuracy.width() / 2.0));
}

Scalar first_of(PointAccuracy accuracy, const Axis& line, const Scalar& index) {
  const Scalar first = centred_first(accuracy, index);
  return line.periodic ? first : min(max(first, 0), line.points - accuracy.width());
}

Scalar fits(PointAccuracy accuracy, const Axis& line, const Scalar& index) {
  return is_equal(first_of(accuracy, line, index), centred_first(accuracy, index));
}

// Times the spacing to the power of the derivative and one.
Scalar spread_by(PointAccuracy accuracy, const Grid& grid, int axis, const Scalar& index,
                 int derivative) {
  const Axis& line = grid.axes[axis];
  const Scalar first = first_of(accuracy, line, index);
  const std::vector<Scalar> weights =
      PointStencil(accuracy, grid, axis, whole(first)).weights(index - first, derivative);
  Scalar from_first = (expression::position(axis) - line.min) * (1 / line.spacing) - first;
  std::vector<Scalar> shares(std::min(accuracy.width(), line.points));
  if (line.periodic) {
    from_first = from_first - line.points * floor((from_first + 0.5) * (1.0 / line.points));
    for (std::size_t j = 0; j < weights.size(); ++j)
      shares[j % shares.size()] = shares[j % shares.size()] + weights[j];
    return entry_of(shares, from_first, 0);
  }
  const std::vector<double> lengths = edge_weights(grid, axis);
  for (int j = 0; j < accuracy.width(); ++j) {
    shares[j] =
        weights[j] / entry_of({lengths.begin(), lengths.end()}, to_nearest_end(line, first + j), 1);
  }
  return choose(is_less(from_first, -0.5), 0, entry_of(shares, from_first, 0));
}

Scalar spread(const Scalar& delta, const Grid& grid, const std::array<bool, faces>& pinned) {
  const int axis = delta.axis();
  const Axis& line = grid.axes[axis];
  const auto derivative = static_cast<int>(delta.label().value);
  Scalar index = (delta.argument() - line.min) / line.spacing;
  const std::optional<double> fixed = index.constant();
  if (fixed) index = snapped(*fixed);
  const bool is_on_point = fixed && index == std::round(*fixed);
  // A source that leaves fades within one spacing.
  const Scalar within =
      line.periodic || fixed ? 1 : min(max(1 + to_nearest_end(line, index), 0), 1);
  if (!line.periodic) index = min(max(index, 0), line.points - 1);

  auto [centred, shifted] = accuracies_for(grid, axis, derivative, is_on_point);
  if (derivative == 0 && is_at_an_end(line, index) && !pinned[2 * axis + (index == 0 ? 0 : 1)])
    centred = shifted = {};
  const auto by = [&](PointAccuracy accuracy) {
    return spread_by(accuracy, grid, axis, index, derivative);
  };
  const Scalar is_centred = fits(centred, line, index);
  const Scalar shares = is_centred.constant() || centred == shifted
                            ? by(is_centred == 1 ? centred : shifted)
                            : choose(is_centred, by(centred), by(shifted));
  return within * (std::pow(-1 / line.spacing, derivative) / line.spacing) * shares;
}

}  // namespace

double snapped(double index) {
  return std::abs(index - std::round(index)) < 1e-9 ? std::round(index) : index;
}

Scalar with_spread_sources(const Scalar& formula, const Grid& grid,
                           const std::array<bool, faces>& pinned) {
  return rewrite(formula, [&](const Scalar& node, std::vector<Scalar> arguments) {
    return node.operation() == Operation::delta ? spread(node, grid, pinned)
                                                : with_arguments(node, std::move(arguments));
  });
}

Receivers::Receivers(const Grid& grid, int axis)
    : grid_(grid),
      axis_(axis),
      is_smooth_(grid.has_point_sources && grid.axes[axis].has_first_differences) {}

int Receivers::widest() const {
  if (is_smooth_) return accuracies_for(grid_, axis_, 0, false).front().width();
  return axis_ < grid_.dimension ? grid_.accuracy : 1;
}

Receivers::Window Receivers::at(double index) {
  const Axis& line = grid_.axes[axis_];
  if (is_at_an_end(line, index)) return {static_cast<int>(index), {1}};
  if (!is_smooth_) {
    const int first = *whole(first_of({widest()}, line, index));
    return {first, difference_weights(0, widest(), index - first)};
  }
  const auto [centred, shifted] = accuracies_for(grid_, axis_, 0, false);
  const PointAccuracy accuracy = fits(centred, line, index) == 1 ? centred : shifted;
  Window window{*whole(first_of(accuracy, line, index))};
  const PointStencil& stencil =
      stencils_.try_emplace({accuracy, window.first}, accuracy, grid_, axis_, window.first)
          .first->second;
  for (const Scalar& weight : stencil.weights(index - window.first, 0))
    window.weights.push_back(weight.label().value);
  return window;
}

}  // namespace weft::grids
