// Follows one adiabatic mode of all species from outside the horizon, by the linear equations of
// Einstein and Boltzmann in the Newtonian gauge (Ma & Bertschinger 1995).
#pragma once

#include <span>
#include <vector>

#include "solvers/cosmology/linear/recombination.hpp"

namespace weft::cosmology {

// What a species adds to the stress-energy tensor: times a³, and over today's critical density.
struct Moments {
  double enthalpy = 0;   // ρ + p, in the background.
  double stiffness = 0;  // That times dp / dρ.
  double energy = 0;
  double rest_mass = 0;
  double momentum = 0;  // (ρ + p) θ
  double pressure = 0;
  double shear = 0;  // (ρ + p) σ
};

// The species that may be left to linear theory are numbered, with each massive neutrino in turn.
constexpr std::size_t radiation_part = 0;  // Photons and massless neutrinos.
constexpr std::size_t fluid_part = 1;
constexpr std::size_t first_neutrino_part = 2;

// Per unit of primordial curvature, with CLASS's signs.
struct Mode {
  struct Dust {
    double contrast = 0;
    double divergence = 0;
  };

  double phi = 0;
  Dust cdm;
  Dust baryons;
  std::vector<Moments> parts;
};

class Boltzmann {
 public:
  // For scale factors up to this one. The background must outlive it.
  Boltzmann(const Background& background, double last_a);

  // At each of these scale factors, which ascend.
  [[nodiscard]] std::vector<Mode> follow(double k, std::span<const double> scale_factors) const;

 private:
  [[nodiscard]] double hubble(double a) const;
  [[nodiscard]] double longest_step(double k, double a) const;

  const Background& background_;
  Opacity opacity_;
  Spline log_hubble_;  // Against the logarithm of a.
};

}  // namespace weft::cosmology
