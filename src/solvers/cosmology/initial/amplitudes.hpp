// The spectra from which a case's initial fields are drawn: amplitudes per unit of noise.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "solvers/cosmology/initial.hpp"
#include "solvers/cosmology/initial/random_fields.hpp"

namespace weft::cosmology {

struct Disturbance {
  Spline count;                    // The contrast that the displacements make.
  std::optional<Spline> momentum;  // Its divergence. Without it, particles fall along ∇φ.
};

struct Amplitudes {
  std::string source;                               // For the log.
  std::vector<std::optional<Disturbance>> species;  // None for one without particles.
  // For hybrid baryons: the first species' IDs that divide by 8.
  std::optional<Disturbance> eighths;
  std::optional<Spline> phi;         // Times k². Without it, φ follows from the density.
  std::optional<Spline> cold_count;  // Of cold matter and baryons together.
  bool follows_theory = false;
};

Domain domain_of(const input::Value& table, const Settings& settings);

// From a table of CLASS's, from linear theory or from the fitting formula. Not collective.
Amplitudes read_amplitudes(const input::Value& table, const Settings& settings,
                           const LinearTheory& theory, const std::vector<SpeciesPlan>& species);

// For each of the theory's wavenumbers, the amplitude per unit of noise that its states are to be
// multiplied by. It reads the case's table, if there is one, and throws an InputError if it cannot.
std::vector<double> linear_amplitudes(const input::Value& table, const Universe& universe);

// Of all matter today, in a case without a table.
double sigma8_of(Settings settings);

}  // namespace weft::cosmology
