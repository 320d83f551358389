#include "grids/stencils/tilts.hpp"

#include "expression/chain_rule.hpp"
#include "expression/limited_flux.hpp"
#include "expression/rewrite.hpp"
#include "grids/stencils/differences.hpp"
#include "grids/stencils/formula_range.hpp"

namespace weft::grids {
namespace {

using expression::Operation;
using expression::Stencil;

class Seam {
 public:
  Seam(int axis, const Grid& grid)
      : axis_(axis), grid_(grid), position_(expression::position(axis)) {}

  // Term by term, so that hills do not hide a slope.
  [[nodiscard]] Scalar tilt_of(const Scalar& f) const {
    using enum Operation;
    if (!holds(f, position_)) return 0;
    const std::vector<Scalar>& parts = f.arguments();
    const auto is_uniform = [](const Scalar& part) {
      return !part.depends_on().fields && !part.depends_on().position;
    };
    if (f.is(negate)) return -tilt_of(parts[0]);
    if (f.is(add, subtract)) {
      const bool rises_cancel = can_be_sampled(f) && !rises(f) && rises(parts[0]);
      return rises_cancel ? 0 : with_arguments(f, {tilt_of(parts[0]), tilt_of(parts[1])});
    }
    if (f.is(multiply, divide) && is_uniform(parts[1]))
      return without_zeros(with_arguments(f, {tilt_of(parts[0]), parts[1]}));
    if (f.is(multiply) && is_uniform(parts[0])) return without_zeros(parts[0] * tilt_of(parts[1]));

    const Scalar slope = dependence(f, position_);
    const bool is_straight = can_be_sampled(f) && slope != 0 && dependence(slope, position_) == 0;
    if (!is_straight || !(f.depends_on().time || rises(f))) return 0;
    const auto [low, high] = ends_for(f);
    return rise_of(f) / (high - low);
  }

 private:
  // Just within the period, except that a `mod` must have wrapped at both.
  [[nodiscard]] std::pair<double, double> ends_for(const Scalar& f) const {
    const Axis& line = grid_.axes[axis_];
    const double nudge = 1e-7 * line.spacing;
    const bool wraps = holds(f, Operation::floor);
    return {line.min + nudge, line.position(line.points) + (wraps ? nudge : -nudge)};
  }

  [[nodiscard]] Scalar rise_of(const Scalar& f) const {
    const auto [low, high] = ends_for(f);
    return replaced(f, position_, high) - replaced(f, position_, low);
  }

  [[nodiscard]] bool rises(const Scalar& f) const {
    const auto size = [&](const Scalar& part) {
      return range_of(abs(replaced(part, expression::current_time(), 0.37)), grid_).greatest;
    };
    return size(rise_of(f)) > 1e-6 * size(f - replaced(f, position_, grid_.axes[axis_].min));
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
