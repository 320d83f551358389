// The local problems of an additive Schwarz method for the Laplacian (Lottes & Fischer 2005).
#pragma once

#include "elements/operators/element_operator.hpp"

namespace weft {

// Collective. Each element solves for its own nodes, with its neighbours' others held at zero, and
// the solutions are added. `is_fixed` tells the boundaries that prescribe a value. The order is at
// least 2.
ElementOperator<float> schwarz_operator(Space& space, const std::vector<bool>& is_fixed);

}  // namespace weft
