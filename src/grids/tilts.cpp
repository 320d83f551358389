#include "grids/tilts.hpp"

#include <algorithm>
#include <cmath>

#include "expression/limited_flux.hpp"
#include "expression/rewrite.hpp"
#include "grids/differences.hpp"
#include "grids/formula_range.hpp"

namespace weft::grids {
namespace {

using expression::Operation;
using expression::Stencil;

// Of a formula's range. Less than this is the tail of a bump.
constexpr double least_rise = 0.05;

class Seam {
 public:
  Seam(int axis, const Grid& grid)
      : axis_(axis), grid_(grid), position_(expression::position(axis)) {}

  // Term by term, so that hills do not hide a slope.
  [[nodiscard]] Scalar tilt_of(const Scalar& f) const {
    using enum Operation;
    if (!any_node(f, [&](const Scalar& node) { return node == position_; })) return 0;
    if (can_be_sampled(f) && !rises(f, 1e-6)) return 0;
    const std::vector<Scalar>& parts = f.arguments();
    const auto is_uniform = [](const Scalar& part) {
      return !part.depends_on().fields && !part.depends_on().position;
    };
    const Operation operation = f.operation();
    if (operation == negate) return -tilt_of(parts[0]);
    if (operation == add || operation == subtract)
      return combine(operation, {tilt_of(parts[0]), tilt_of(parts[1])});
    if ((operation == multiply || operation == divide) && is_uniform(parts[1]))
      return without_zeros(combine(operation, {tilt_of(parts[0]), parts[1]}));
    if (operation == multiply && is_uniform(parts[0]))
      return without_zeros(parts[0] * tilt_of(parts[1]));

    if (!can_be_sampled(f) || !rises(f, least_rise)) return 0;
    const auto [low, high] = ends_for(f);
    const bool has_sloping_pieces =
        rises(piece_at(low, f), least_rise) || rises(piece_at(high, f), least_rise);
    return has_sloping_pieces ? rise_of(f) / (high - low) : 0;
  }

 private:
  // Just within the period, except that a `mod` must have wrapped at both.
  [[nodiscard]] std::pair<double, double> ends_for(const Scalar& f) const {
    const Axis& line = grid_.axes[axis_];
    const double nudge = 1e-7 * line.spacing;
    const bool wraps =
        any_node(f, [](const Scalar& node) { return node.operation() == Operation::floor; });
    return {line.min + nudge, line.position(line.points) + (wraps ? nudge : -nudge)};
  }

  [[nodiscard]] Scalar at(double place, const Scalar& f) const {
    return replaced(f, position_, place);
  }

  [[nodiscard]] Scalar piece_at(double place, const Scalar& f) const {
    return rewrite(f, [&](const Scalar& node, std::vector<Scalar> arguments) {
      return jumps(node) ? at(place, node) : with_arguments(node, std::move(arguments));
    });
  }

  [[nodiscard]] Scalar rise_of(const Scalar& f) const {
    const auto [low, high] = ends_for(f);
    return at(high, f) - at(low, f);
  }

  [[nodiscard]] bool rises(const Scalar& f, double share) const {
    const Extremes values = range_of(f, grid_);
    const double rise = range_of(combine(Operation::abs, {rise_of(f)}), grid_).greatest;
    return rise > share * (values.greatest - values.least) + 1e-12 * std::abs(values.greatest);
  }

  int axis_;
  const Grid& grid_;
  Scalar position_;
};

}  // namespace

Scalar with_tilts_apart(const Scalar& formula, const Grid& grid) {
  return rewrite(formula, [&](const Scalar& node, std::vector<Scalar> arguments) {
    if (!node.is_derivative() || !grid.axes[node.axis()].periodic)
      return with_arguments(node, std::move(arguments));
    const int axis = node.axis();
    const bool is_second = has_stencil(node, Stencil::second);
    const bool is_tilted = is_second && !arguments[0].is_derivative();
    if (is_tilted) arguments[0] = arguments[0].arguments().front();
    const bool is_gradient = !is_second && !has_stencil(node, Stencil::of_flux) &&
                             !is_limited_flux(node) && !node.argument().depends_on().derivatives;
    const Scalar tilt = is_gradient ? Seam(axis, grid).tilt_of(arguments[0]) : 0;
    if (tilt == 0) return with_arguments(node, std::move(arguments));
    arguments[0] = arguments[0] - tilt * distance_from(2 * axis, grid);
    return with_arguments(node, std::move(arguments)) + tilt;
  });
}

}  // namespace weft::grids
