// Linear perturbations at the initial redshift, by wavenumber, in the gauge of the run: Poisson's,
// or for Newton's gravity the N-body gauge. They are per unit of primordial curvature, with CLASS's
// signs, and in units of the box.
#pragma once

#include <string>
#include <vector>

#include "solvers/cosmology/formats/class_table.hpp"
#include "solvers/cosmology/linear/theory.hpp"

namespace weft::cosmology {

struct Perturbation {
  std::vector<double> count;       // The contrast in the number of particles per coordinate volume.
  std::vector<double> divergence;  // Of the velocity.
};

struct Transfers {
  std::vector<double> k;
  std::vector<double> phi;
  Perturbation cdm;
  Perturbation baryons;
  std::vector<Perturbation> neutrinos;
};

// The species that are needed; the others may be left empty.
struct Needed {
  bool baryons = false;
  std::vector<bool> neutrinos;
};

bool is_synchronous(const ClassTable& table);

// From a table in either gauge. One that lacks a column is refused at `key`.
Transfers transfers_in(const ClassTable& table, const input::Value& key, const Needed& needed,
                       const Settings& settings, const LinearTheory& theory);

// From weft's own linear theory.
Transfers computed_transfers(const LinearTheory& theory, const Settings& settings);

// From the formula of Eisenstein & Hu (1998, ApJ 496, 605), for all the grid's wavenumbers.
Transfers fitted_transfers(const Settings& settings);

}  // namespace weft::cosmology
