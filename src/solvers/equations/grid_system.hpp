// A system of equations as a grid steps it: all that is known before anything is allocated.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "domains/discretisation.hpp"
#include "grids/stencils/medium.hpp"
#include "input/case.hpp"
#include "systems/runge_kutta.hpp"

namespace weft::equations {

struct GridSystem {
  grids::Grid grid;
  std::optional<grids::Triple> ranks;  // Along each axis, if the user chose them.
  int fields_per_message = 0;          // Zero for all.
  RungeKutta scheme = runge_kutta::named("rk4");

  std::vector<NamedField> fields;  // The advanced ones, then the defined.
  // As they are stepped: with their stencils, and only the conditions that set boundary points.
  // Conditions are imposed in this order, so each may use the new values of those before it.
  std::vector<grids::Variable> advanced;
  std::vector<grids::Variable> defined;  // Those that need arrays. Each uses only those before it.
  // For monitors and output: all defined ones, as they were typed, and the advanced ones whose
  // boundary values are not in their arrays.
  std::vector<grids::Variable> shown;
  std::vector<grids::Medium> media;  // For those too.
  // For the times at which things happen: all components and their conditions, as they were typed.
  std::vector<grids::Variable> typed;
  // For bounds on the step: the rate of each advanced variable as it was typed, in those alone. A
  // condition that acts through it adds a node `at_face` of a variable and its coefficient.
  std::vector<expression::Scalar> rates;
  // Along each axis, whether a condition acts through the fluxes of a wave of first order.
  std::array<bool, 3> has_weak_ends{};

  // For each advanced variable, its value at time zero, which holds no field, and where that was
  // given. It is empty for one that comes from `initial.from`.
  std::vector<std::optional<expression::Scalar>> initial;
  std::vector<Place> initial_places;
  std::vector<std::string> descriptions;  // A line for each boundary.
};

input::Keys grid_system_keys();

// Adds the dimension, grid, fields and boundaries to the case's scope. The boundaries are named
// xmin, xmax and so on, but for those of periodic axes.
GridSystem read_grid_system(input::Case& input, int ranks);

}  // namespace weft::equations
