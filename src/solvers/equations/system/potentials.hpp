// Drift in a potential that jumps. No difference of the potential gives Boltzmann's ratio across
// the jump, so ∂c + c ∂U is taken as exp(-U) ∂(c exp U) (Scharfetter & Gummel 1969).
#pragma once

#include "grids/variable.hpp"

namespace weft::equations {

// The formula of a variable, with its definitions in place.
grids::Scalar with_potentials_fitted(const grids::Variable& variable, const grids::Grid& grid);

}  // namespace weft::equations
