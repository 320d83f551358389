// What a case says of an incompressible flow, apart from its mesh.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "domains/discretisation.hpp"
#include "elements/solvers/solve_options.hpp"
#include "input/case.hpp"
#include "simulation/stepping/step_control.hpp"
#include "solvers/incompressible/case/boundary_kinds.hpp"

namespace weft::incompressible {

// A force or a source, as  gain - loss × its own field.  The loss is implicit.
struct Source {
  Given gain;
  Given loss;
  Given whole;  // As it was typed.
};

struct ScalarCondition {
  Given value;  // Or else:
  Given gradient;
};

struct ScalarProblem {
  std::string name;
  Given diffusivity;
  Source source;
  std::vector<ScalarCondition> conditions;
  bool is_frozen = false;
};

struct FlowRate {
  int axis = 0;
  Given target;
  bool is_volume = false;  // Or else the mean velocity.
};

struct Filter {
  double rate = 0;
  int modes = 0;
};

struct Problem {
  Given viscosity;  // With the eddy viscosity.
  bool has_full_stress = false;
  Given eddy_viscosity;
  Source force;  // Its loss holds the drag.
  // Whether the viscosity, the drag or an outflow's pressure is an expression of the velocity.
  bool is_nonlinear = false;
  expression::Scalar stiffness;  // Of what stays explicit in the force and the sources.
  std::optional<FlowRate> flow_rate;
  bool is_frozen = false;
  std::optional<Filter> filter;
  std::vector<Condition> conditions;  // For each of the mesh's boundaries, as are the scalars'.
  std::vector<ScalarProblem> scalars;
  std::vector<expression::Scalar> expressions;  // All that steps depend on, before any is split.

  int time_order = 3;
  double end = 0;  // Of the run, as far as the case tells.
  bool follows_characteristics = false;
  bool in_single = false;
  SolveOptions pressure;
  SolveOptions velocity;
  SolveOptions scalar;

  // A mark for each boundary.
  [[nodiscard]] std::vector<bool> boundaries_that(bool (Condition::*are)() const) const;
  [[nodiscard]] std::vector<bool> open_boundaries() const {
    return boundaries_that(&Condition::is_open);
  }
};

inline constexpr double usual_linear_tolerance = 1e-6;

input::Keys problem_keys();

// Adds u, p and the scalars to the case's scope, which must hold the dimension.
NamedFields declare_fields(input::Case& input);

// After that. It adds the eddy viscosity, if there is one, and the traction to the scope.
Problem read_problem(input::Case& input, const std::vector<std::string>& boundaries);

}  // namespace weft::incompressible
