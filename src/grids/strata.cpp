#include "grids/strata.hpp"

#include <algorithm>

#include "expression/chain_rule.hpp"
#include "expression/rewrite.hpp"
#include "grids/closures.hpp"
#include "grids/differences.hpp"

namespace weft::grids {
namespace {

using expression::Operation;
using expression::Stencil;

constexpr double abrupt_contrast = 4;

// The length that each point stands for in an integral, over the halves of its cells.
Scalar relative_length(const Grid& grid, int axis) {
  if (!grid.is_bounded(axis)) return 1;
  std::vector<double> lengths = edge_weights(grid, axis);
  lengths.front() *= 2;
  Scalar length = 1;
  for (int row = static_cast<int>(lengths.size()); row-- > 0;) {
    const Scalar is_near = combine(Operation::max, {lies_near(2 * axis, row + 1, grid),
                                                    lies_near(2 * axis + 1, row + 1, grid)});
    length = choose(is_near, lengths[row], length);
  }
  return length;
}

// The slope with what is added to it, as gravity is in grad(p) + g. Taken as one, they leave a
// state of rest as it is.
Scalar with_offset(const Scalar& slope, const Scalar& flux) {
  for (const Scalar& node : nodes_of(flux)) {
    const bool is_sum =
        node.operation() == Operation::add || node.operation() == Operation::subtract;
    if (is_sum && !replaced(node, slope, 0).depends_on().derivatives &&
        std::ranges::count(node.arguments(), slope) == 1 &&
        dependence(replaced(flux, node, 0), slope) == 0) {
      return node;
    }
  }
  return slope;
}

}  // namespace

Strata::Strata(const Grid& grid, Scalar f, std::array<Conductivity, 3> diagonal)
    : grid_(grid), f_(std::move(f)), diagonal_(std::move(diagonal)) {
  if (grid.accuracy == 2) return;
  Scalar contrast;
  for (int axis = 0; axis < grid.dimension; ++axis) {
    if (diagonal_[axis].resistance != 1)
      contrast =
          larger(contrast, difference(axis, Stencil::contrast, {diagonal_[axis].resistance}));
  }
  is_abrupt_ = combine(Operation::less, {abrupt_contrast, contrast});
}

Scalar Strata::conductance(int axis) const {
  const Scalar& resistance = diagonal_[axis].resistance;
  return resistance == 1 ? 1 : difference(axis, Stencil::conductance, {resistance});
}

// Of the diagonal, from its value at a point to that of the cells on both sides.
Scalar Strata::shrinkage(int axis) const { return conductance(axis) * diagonal_[axis].resistivity; }

Strata::Taken Strata::take(int axis, const Scalar& flux) const {
  const Conductivity& own = diagonal_[axis];
  Scalar rest = flux;
  Scalar taken;
  Scalar drift;
  for (int other = 0; other < grid_.dimension; ++other) {
    if (other == axis) continue;
    const Scalar slope = central_difference(other, f_);
    const Scalar driver = with_offset(slope, rest);
    const Scalar entry = dependence(rest, driver);
    if (entry == 0) continue;
    const Scalar weighted =
        difference(other, Stencil::conducting_slope, {f_, diagonal_[other].resistance});
    drift = drift + entry * combine(Operation::min, {shrinkage(axis), shrinkage(other)}) /
                        conductance(axis) * replaced(driver, slope, weighted);
    taken = taken + entry * driver;
    rest = replaced(rest, driver, 0);
  }
  const Scalar slope = central_difference(axis, f_);
  const Scalar entry = dependence(rest, slope);
  const auto [within, outside] = own.split(replaced(rest, slope, 0));
  taken = without_zeros(taken + entry * slope + within);
  if (taken == 0) return {0, flux};

  const Scalar weight = is_abrupt_ * relative_length(grid_, axis);
  const Scalar factor = without_zeros(weight * own.resistivity * entry);
  drift = without_zeros(weight * (drift + own.resistivity * within));
  return {difference(axis, Stencil::through_cells, {f_, factor, drift, own.resistance}),
          without_zeros((1 - is_abrupt_) * taken) + outside};
}

}  // namespace weft::grids
