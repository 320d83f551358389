// Finds where a system's sources, coefficients and conditions jump.
#pragma once

#include "expression/events.hpp"
#include "solvers/equations/system.hpp"

namespace weft::equations {

// With definitions in place of the defined fields.
expression::Scalar expanded(const expression::Scalar& formula, const System& system);

expression::Events events_of(const System& system, bool counts_kinks);
// Whether a condition of an advanced field depends on time.
bool has_timed_conditions(const System& system);
// Whether something jumps at other times in other places, as a moving source does, so that no step
// can land on it.
bool has_moving_jumps(const System& system);
bool jumps_with_fields(const System& system);

}  // namespace weft::equations
