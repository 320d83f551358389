// The units of Gadget-2 files, and the header of a species' file, with gevolution's constants.
#pragma once

#include <cmath>

#include "solvers/cosmology/formats/gadget.hpp"
#include "solvers/cosmology/universe.hpp"

namespace weft::cosmology {

// That of light, in km/s.
constexpr double gadget_speed = 1 / 3.335640952e-6;

// That of the box, in kpc/h.
inline double gadget_length(const Model& model) { return model.boxsize / 1e-3; }

// Each tracer carries the mass of the particles that are left out.
inline GadgetHeader gadget_header(const Universe& universe, int species, double a) {
  constexpr double critical_density = 27.7459457;  // In 10¹⁰ solar masses h² / Mpc³.
  const Model& model = universe.settings.model;
  double omega_matter = model.omega_cdm + model.omega_baryons;
  for (const Neutrino& neutrino : model.neutrinos) {
    omega_matter += universe.background.omega_of(neutrino);
  }
  return {.mass = universe.settings.tracer_factors[species] * critical_density *
                  universe.species[species].mass() * std::pow(model.boxsize, 3),
          .a = a,
          .redshift = 1 / a - 1,
          .boxsize = gadget_length(model),
          .omega_matter = omega_matter,
          .omega_lambda = universe.background.omega_lambda(),
          .h = model.h};
}

}  // namespace weft::cosmology
