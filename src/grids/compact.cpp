#include "grids/compact.hpp"

#include <algorithm>
#include <cmath>

#include "expression/chain_rule.hpp"
#include "expression/rewrite.hpp"
#include "grids/closures.hpp"
#include "grids/differences.hpp"
#include "grids/differences.kernel.hpp"
#include "grids/medium.hpp"

namespace weft::grids {
namespace {

using expression::Operation;
using expression::outer_inputs;
using expression::Stencil;
using expression::with_outer_inputs;
using expression::without_zeros;

// With which a ripple and its adjoint give the shortest wave what the second difference does.
double ripple_strength(const Grid& grid, int axis) {
  const int radius = grid.radius(axis);
  double symbol = 0;
  for (int j = 1; j <= radius; j += 2) symbol += 4 * kernel::weights::central(radius, j, 2);
  return symbol / std::pow(16, kernel::weights::ripple_radius(radius)) /
         std::pow(grid.axes[axis].spacing, 2);
}

}  // namespace

// The argument of one derivative.
class Compactor::Flux {
 public:
  Flux(const Compactor& compactor, const Scalar& derivative, const Givens& givens)
      : compactor_(compactor),
        grid_(compactor.grid_),
        givens_(givens),
        node_(derivative),
        axis_(derivative.axis()),
        flux_(givens.inside(derivative.argument())) {
    if (!is_central(node_) && !has_stencil(node_, Stencil::second)) return;
    if (givens.stays_central(node_)) {
      node_ = central_difference(axis_, node_.argument());
      return;
    }
    for (const Scalar& input : outer_inputs(flux_)) {
      if (is_slope(input)) (is_exchanged(input) ? exchanged_ : rippled_).push_back(input);
    }
  }

  [[nodiscard]] Scalar derivative() const {
    const Scalar rest = compact(without_zeros(with_outer_inputs(
        flux_, [&](const Scalar& input) { return has(exchanged_, input) ? 0 : input; })));
    Scalar sum = difference_of(rest);
    for (const Scalar& slope : rippled_) sum = sum + ripple_of(slope);
    for (const Scalar& slope : exchanged_) {
      const Scalar f = compact(slope.argument());
      const auto [uniform, factor, resistance] =
          conductivity_along(axis_, compact(coefficient_of(slope)), grid_);
      if (factor == 1 && resistance == 1 && exchanged_.size() == 1 && rest == 0 &&
          !(grid_.is_bounded(axis_) && givens_.needs_symmetry(node_, slope.argument()))) {
        return uniform * second_difference(axis_, f);
      }
      sum = sum + uniform * difference(axis_, Stencil::diffusion, {f, factor, resistance});
    }
    for (int face = 2 * axis_; face < 2 * axis_ + 2 && grid_.is_bounded(axis_); ++face) {
      if (const Scalar through = on(face); through != rest)
        sum = choose(on_face(face), sum + compactor_.gain_on(face) * (through - rest), sum);
    }
    return sum;
  }

  [[nodiscard]] Scalar on(int face) const {
    return with_outer_inputs(givens_.on(face, node_.argument()), [&](const Scalar& input) {
      if (!is_slope(input)) return compact(input);
      const bool is_one_sided = has(exchanged_, input);
      return givens_.slope(face, input.argument(), [&](const Scalar& f) {
        return is_one_sided ? difference(axis_, Stencil::at_face, {compact(f)})
                            : compact(central_difference(axis_, f));
      });
    });
  }

 private:
  static bool has(std::span<const Scalar> scalars, const Scalar& one) {
    return std::ranges::find(scalars, one) != scalars.end();
  }

  [[nodiscard]] Scalar compact(const Scalar& formula) const {
    return compactor_.compact(formula, givens_);
  }

  [[nodiscard]] bool is_slope(const Scalar& input) const {
    return is_central(input) && input.axis() == axis_;
  }

  [[nodiscard]] Scalar coefficient_of(const Scalar& slope) const {
    return without_zeros(sensitivity(flux_, slope));
  }

  [[nodiscard]] bool is_exchanged(const Scalar& slope) const {
    const auto switches_on_it = [&](const Scalar& node) {
      return jumps(node) && has(outer_inputs(node), slope);
    };
    return has_stencil(node_, Stencil::second) ||
           (!has(compactor_.mixed_, slope.argument()) && !any_node(flux_, switches_on_it) &&
            std::ranges::none_of(outer_inputs(coefficient_of(slope)),
                                 [&](const Scalar& input) { return is_slope(input); }));
  }

  [[nodiscard]] Scalar difference_of(const Scalar& rest) const {
    if (!rest.depends_on().fields && !rest.depends_on().position) return 0;
    if (is_central(node_)) return central_difference(axis_, rest);
    std::vector<Scalar> arguments{rest};
    for (std::size_t i = 1; i < node_.arguments().size(); ++i) {
      const Scalar& argument = node_.arguments()[i];
      arguments.push_back(compact(i < differenced(node_) ? givens_.inside(argument) : argument));
    }
    return Scalar(node_.label(), std::move(arguments));
  }

  // A norm has no slope where its vector is zero.
  [[nodiscard]] Scalar ripple_of(const Scalar& slope) const {
    Scalar coefficient = compact(coefficient_of(slope));
    if (coefficient.depends_on().derivatives) coefficient = if_finite(coefficient, 0);
    const Scalar ripple = difference(axis_, Stencil::ripple, {compact(slope.argument())});
    return -ripple_strength(grid_, axis_) *
           difference(axis_, Stencil::ripple_adjoint, {coefficient * ripple});
  }

  const Compactor& compactor_;
  const Grid& grid_;
  const Givens& givens_;
  Scalar node_;
  int axis_;
  Scalar flux_;
  std::vector<Scalar> exchanged_;  // The slopes in it, by how they are taken.
  std::vector<Scalar> rippled_;
};

Compactor::Compactor(const Grid& grid, std::span<const Scalar> formulas) : grid_(grid) {
  for (const Scalar& node : nodes_of(formulas)) {
    if (!is_central(node)) continue;
    for (const Scalar& inner : outer_inputs(node.argument())) {
      if (is_central(inner) && inner.axis() != node.axis()) mixed_.push_back(inner.argument());
    }
  }
  for (int axis = 0; axis < grid.dimension; ++axis) {
    if (grid.is_bounded(axis))
      edge_lengths_[axis] = edge_weights(grid, axis).front() * grid.axes[axis].spacing;
  }
}

Scalar Compactor::compact(const Scalar& formula, const Givens& givens) const {
  if (!formula.depends_on().derivatives) return formula;
  return with_outer_inputs(formula, [&](const Scalar& input) {
    return input.is_derivative() ? Flux(*this, input, givens).derivative() : input;
  });
}

Scalar Compactor::flux_on(int face, const Scalar& derivative, const Givens& givens) const {
  return Flux(*this, derivative, givens).on(face);
}

double Compactor::gain_on(int face) const { return outward(face) / edge_lengths_[face / 2]; }

}  // namespace weft::grids
