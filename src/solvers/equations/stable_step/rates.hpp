// Bounds the eigenvalues of a linearised system, in formulas that are cheap at each point.
//
// They are built from the diagonal, and from products of couplings around cycles, so that the units
// of the variables do not matter.
#pragma once

#include "solvers/equations/stable_step/terms.hpp"

namespace weft::equations {

// Each is the largest over the groups of variables that affect each other.
struct Rates {
  Scalar decay;        // Along the real axis.
  Scalar oscillation;  // Along the imaginary axis.
  Scalar courant;      // The sum over the axes of speed / spacing.
  // Of the terms without derivatives: in groups that have no others, and in the rest.
  Scalar local_change;
  Scalar reaction;
  // Euler's method and RK2 amplify waves, which damping outweighs at steps below 1 / this.
  Scalar amplification;
  bool has_undamped_waves = false;
};

Rates bound_rates(const std::vector<LinearTerms>& rows, const GridSystem& system);

}  // namespace weft::equations
