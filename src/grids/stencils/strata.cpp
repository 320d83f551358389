#include "grids/stencils/strata.hpp"

#include <algorithm>

#include "expression/chain_rule.hpp"
#include "expression/rewrite.hpp"
#include "grids/stencils/closures.hpp"
#include "grids/stencils/differences.hpp"

namespace weft::grids {
namespace {

using expression::Operation;
using expression::Stencil;

// The length that each point stands for in an integral, over the halves of its cells.
Scalar relative_length(const Grid& grid, int axis) {
  if (!grid.is_bounded(axis)) return 1;
  std::vector<double> lengths = edge_weights(grid, axis);
  lengths.front() *= 2;
  Scalar length = 1;
  for (int row = static_cast<int>(lengths.size()); row-- > 0;) {
    const Scalar is_near =
        max(lies_near(2 * axis, row + 1, grid), lies_near(2 * axis + 1, row + 1, grid));
    length = choose(is_near, lengths[row], length);
  }
  return length;
}

// The slope with what is added to it, as gravity is in grad(p) + g. Taken as one, they leave a
// state of rest as it is.
Scalar with_offset(const Scalar& slope, const Scalar& flux) {
  for (const Scalar& node : nodes_of(flux)) {
    const bool is_sum = node.is(Operation::add, Operation::subtract);
    if (!is_sum || std::ranges::count(node.arguments(), slope) != 1) continue;
    const auto is_own = [&](const Scalar& part) {
      return part.is_derivative() || part == slope.argument();
    };
    if (!any_node(replaced(node, slope, 0), is_own) &&
        dependence(replaced(flux, node, 0), slope) == 0) {
      return node;
    }
  }
  return slope;
}

}  // namespace

Strata::Strata(const Grid& grid, Scalar f, Tensor tensor, std::array<Conductivity, 3> diagonal)
    : grid_(grid), f_(std::move(f)), tensor_(std::move(tensor)), diagonal_(std::move(diagonal)) {
  for (int axis = 0; axis < grid.dimension; ++axis)
    is_abrupt_ =
        grid.accuracy == 2 ? 1 : larger(is_abrupt_, is_near_a_jump(axis, diagonal_[axis], grid));
}

// Gravity may also stand in terms of its own, as in dot(K, grad(p)) + dot(K, g).
std::array<Scalar, 3> Strata::terms_by_column(int axis, Scalar& flux) const {
  std::array<Scalar, 3> terms;
  for (int column = 0; column < grid_.dimension; ++column) {
    const Scalar driver = with_offset(central_difference(column, f_), flux);
    terms[column] = without_zeros(dependence(flux, driver) * driver);
    flux = replaced(flux, driver, 0);
  }
  for (int turn = 1; turn <= grid_.dimension; ++turn) {
    const int column = (axis + turn) % grid_.dimension;
    const Scalar& entry = tensor_[axis][column];
    if (!entry.depends_on().position) continue;
    const auto [within, outside] = terms_with({entry}, flux);
    if (within.depends_on().fields) continue;
    terms[column] = terms[column] + within;
    flux = outside;
  }
  return terms;
}

Strata::Taken Strata::take(int axis, Scalar& flux) const {
  const Conductivity& own = diagonal_[axis];
  const std::array<Scalar, 3> terms = terms_by_column(axis, flux);
  const Scalar all = terms[0] + terms[1] + terms[2];
  if (all == 0) return {};

  const Scalar slope = central_difference(axis, f_);
  Scalar across = own.resistivity * replaced(terms[axis], slope, 0);
  for (int other = 0; other < grid_.dimension; ++other) {
    if (other == axis) continue;
    const Scalar weighted =
        difference(other, Stencil::conducting_slope, {f_, diagonal_[other].resistance});
    across = across + min(shrinkage_of(axis, own), shrinkage_of(other, diagonal_[other])) /
                          conductance_of(axis, own) *
                          replaced(terms[other], central_difference(other, f_), weighted);
  }
  const Scalar weight = is_abrupt_ * relative_length(grid_, axis);
  const Scalar factor = weight * own.resistivity * dependence(terms[axis], slope);
  return {difference(axis, Stencil::through_cells,
                     {f_, without_zeros(factor), without_zeros(weight * across), own.resistance}),
          without_zeros((1 - is_abrupt_) * all)};
}

}  // namespace weft::grids
