// Finds where a system's sources, coefficients and conditions jump.
#pragma once

#include "expression/events.hpp"
#include "solvers/equations/system.hpp"

namespace weft::equations {

// The formulas and conditions that depend on time, in a form that the host can evaluate.
std::vector<expression::Scalar> timed_formulas(const System& system);
expression::Events events_of(const System& system, bool is_automatic);
// Whether a condition depends on time, on one face or on any.
bool has_timed_conditions(const System& system, int face);
bool has_timed_conditions(const System& system);
// Whether something jumps at other times in other places, as a moving source does, so that no step
// can land on it.
bool has_moving_jumps(const System& system);
bool jumps_with_fields(const System& system);
// Whether it takes a root, a logarithm or the like of a field, which not all values allow.
bool restricts_fields(const System& system);
// Whether it has limited differences.
bool captures_shocks(const System& system);

}  // namespace weft::equations
