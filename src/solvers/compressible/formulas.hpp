// What the solver works out from the conserved variables as expressions.
#pragma once

#include "elements/sampling/evaluator.hpp"
#include "solvers/compressible/problem.hpp"

namespace weft::compressible {

// Of the stored fields.
inline constexpr const char* state_name = "conserved";
inline constexpr const char* beyond_name = "beyond";

// rho, u, p, momentum and energy, from a stored field.
std::map<std::string, Scalars> gas_fields(const std::string& stored, int dimension, double gamma);

// Both are collective. The first is empty if the sources do not act on themselves.
expression::Probe prepare_stiffness(ElementEvaluator& evaluator, const Problem& problem,
                                    int dimension);
// Its time is the length of a step.
Assignment prepare_drag_beyond(const Space& space, ElementEvaluator& evaluator,
                               const Problem& problem);

}  // namespace weft::compressible
