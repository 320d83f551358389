// What both solvers on elements need to watch their errors.
#pragma once

#include "elements/space/space.hpp"
#include "expression/events.hpp"
#include "input/case.hpp"

namespace weft {

// Collective. Watched at the centre and the corners of the mesh's bounds. `time` is the case's
// table.
expression::Events events_on(const Space& space, std::span<const expression::Scalar> scalars,
                             const input::Value& time);

// For SolverKind::finer_in_space.
std::vector<std::string> higher_order(const input::Case& input);

}  // namespace weft
