// What both solvers on elements need to watch their errors.
#pragma once

#include "elements/resolution.hpp"
#include "expression/events.hpp"
#include "input/case.hpp"
#include "simulation/checks.hpp"

namespace weft {

// Collective. Notes a field's worst element, if it is worse than the one that the checks have. A
// field whose range is below `noise` has no shape to resolve.
void check_tail(Checks& checks, const Space& space, Resolution& resolution, const std::string& name,
                const Field& field, Components part, double noise = 0);

// Collective. Watched at the centre and the corners of the mesh's bounds. `time` is the case's
// table.
expression::Events events_on(const Space& space, std::span<const expression::Scalar> scalars,
                             const input::Value& time);

// For SolverKind::finer_in_space.
std::vector<std::string> higher_order(const input::Case& input);

}  // namespace weft
