// Passes an element solver's fields to and from the host, point by point.
#pragma once

#include "elements/sampling/evaluator.hpp"
#include "simulation/sampling.hpp"

namespace weft {

Sampling element_sampling(const Space& space, ElementEvaluator& evaluator);

// Collective. A node that several points share takes the middle of their values' range.
void assign_points(const Space& space, Field& field, const OwnValues& values);

}  // namespace weft
