// Finds where a system's sources, coefficients and conditions jump.
#pragma once

#include "expression/events.hpp"
#include "solvers/equations/grid_system.hpp"

namespace weft::equations {

// What its formulas and conditions hold, with definitions in place of the defined fields.
struct Formulas {
  explicit Formulas(const GridSystem& system);

  // Those that depend on time, in a form that the host can evaluate.
  std::vector<expression::Scalar> timed;
  std::vector<expression::Scalar> moving_sources;
  // Something jumps at other times in other places, as a moving source does, so that no step can
  // land on it.
  bool has_moving_jumps = false;
  bool jumps_with_fields = false;
  // There is a root, a logarithm or the like of a field, which not all of its values allow.
  bool restricts_fields = false;
  bool captures_shocks = false;  // With limited differences.
};

expression::Events events_of(const Formulas& formulas, const grids::Grid& grid, bool is_automatic);
// Whether a condition depends on time, on one face or on any.
bool has_timed_conditions(const GridSystem& system, int face);
bool has_timed_conditions(const GridSystem& system);

}  // namespace weft::equations
