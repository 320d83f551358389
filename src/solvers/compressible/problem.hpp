// What a case says of a compressible flow, apart from its mesh.
#pragma once

#include <string>
#include <vector>

#include "input/case.hpp"
#include "solvers/compressible/arguments.kernel.hpp"
#include "solvers/compressible/fluxes.kernel.hpp"

namespace weft::compressible {

using kernel::gas::BoundaryType;
using kernel::gas::Flux;
using Scalars = std::vector<expression::Scalar>;

std::string name_of(BoundaryType type);
std::string name_of(Flux flux);

// Density, velocity and pressure as the user gave them, with the place of each component.
struct GivenState {
  Scalars values;
  std::vector<Place> places;
};

struct Condition {
  BoundaryType type = BoundaryType::slip;
  // Empty if nothing is given. A wall has its temperature as the pressure at unit density.
  GivenState given;
  bool has_pressure = false;
};

struct Problem {
  double gamma = 1.4;
  double viscosity = 0;
  double prandtl = 0.72;
  Flux volume = Flux::ranocha;
  Flux surface = Flux::lax_friedrichs;
  bool captures_shocks = false;
  bool limits_positivity = false;
  std::string scheme = "ck45";
  Scalars source;  // For each conserved variable, or empty.
  Place source_place;
  std::vector<Condition> conditions;  // For each of the mesh's boundaries.

  // All that the user has typed and that steps depend on.
  [[nodiscard]] Scalars expressions() const;
  [[nodiscard]] kernel::gas::Gas gas() const {
    return {gamma, 1 / (gamma - 1), viscosity, viscosity * gamma / ((gamma - 1) * prandtl)};
  }
};

input::Keys problem_keys();

// The case's scope must hold the dimension and the fields.
Problem read_problem(const input::Case& input, const std::vector<std::string>& boundaries);

}  // namespace weft::compressible
