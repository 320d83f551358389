// Finds the vector whose divergence stands in an equation, which a `flux` condition gives.
#pragma once

#include <optional>
#include <vector>

#include "solvers/equations/on_grid/components.hpp"

namespace weft::equations {

// Along one axis. The formula is factor × Σ weight × derivative, and other terms.
struct DivergenceTerms {
  struct Term {
    Scalar weight;
    Scalar derivative;
  };

  Scalar factor;
  std::vector<Term> terms;
};

// Several divergences count as one, with their signs and factors. So does what multiplies a
// Laplacian. Advection that is not written as a divergence is no part of it.
std::optional<DivergenceTerms> divergence_in(const grids::Variable& variable, int axis);

}  // namespace weft::equations
