// The eigenvalues of a small symmetric matrix, as formulas in its entries.
#pragma once

#include <vector>

#include "expression/scalar.hpp"

namespace weft::expression {

// The matrix has 1, 4 or 9 entries, of which its symmetric part counts. Largest first.
std::vector<Scalar> eigenvalues_of(const std::vector<Scalar>& matrix);

}  // namespace weft::expression
