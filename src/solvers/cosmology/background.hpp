// The homogeneous universe: what it holds, and how it expands. The speed of light is 1, and lengths
// and conformal times are in units of the box.
#pragma once

#include <functional>
#include <vector>

namespace weft::cosmology {

struct Neutrino {
  double mass = 0;               // In eV.
  double temperature = 0.71611;  // Over that of the CMB.
  double degeneracy = 1;
};

// Each omega is a share of today's critical density. The cosmological constant makes up the rest.
struct Model {
  double boxsize = 1;  // In Mpc/h.
  double h = 0.67556;
  double omega_cdm = 1;
  double omega_baryons = 0;
  double omega_photons = 0;
  double omega_massless = 0;   // Neutrinos.
  double omega_fluid = 0;      // Dark energy with w = w0 + wa (1 - a).
  double omega_curvature = 0;  // Negative where space is closed.
  double w0 = -1;
  double wa = 0;
  double fluid_sound = 1;  // The square of its speed, in that dark energy's rest frame.
  double helium = 0.245;   // Its share of the baryons' mass.
  std::vector<Neutrino> neutrinos;
};

// Whether there are both photons and baryons. Without either, a universe stands for one that has
// them, so only the formula gives it the spectrum that is meant.
inline bool recombines(const Model& model) {
  return model.omega_photons > 0 && model.omega_baryons > 0;
}

class Background {
 public:
  explicit Background(Model model);

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] double four_pi_g() const { return four_pi_g_; }
  [[nodiscard]] double omega_lambda() const { return omega_lambda_; }
  // Of space, as K in the Friedmann equation: ℋ² + K = 8πG a² ρ / 3.
  [[nodiscard]] double curvature() const { return -2 * four_pi_g_ / 3 * model_.omega_curvature; }
  // Of the photons today, in K.
  [[nodiscard]] double temperature() const;
  // Of a massive neutrino's rest mass.
  [[nodiscard]] double omega_of(const Neutrino& neutrino) const;
  // k_B T of today over the mass: the scale of its Fermi-Dirac momenta per mass.
  [[nodiscard]] double thermal_momentum(const Neutrino& neutrino) const;
  // Its energy density, times a³.
  [[nodiscard]] double density_of(const Neutrino& neutrino, double a) const;
  // Likewise of cold matter, baryons and massive neutrinos together.
  [[nodiscard]] double matter(double a) const;
  // Likewise of the dark energy that is not constant.
  [[nodiscard]] double fluid(double a) const;

  // The conformal Hubble rate, ℋ.
  [[nodiscard]] double hubble(double a) const;
  // The scale factor so much later, by one classical Runge-Kutta step.
  [[nodiscard]] double advanced(double a, double step) const;
  // Since the big bang.
  [[nodiscard]] double conformal_time(double a) const;
  // The proper time since then, on clocks that run at this rate for each scale factor.
  [[nodiscard]] double age(double a, const std::function<double(double)>& pace) const;

 private:
  Model model_;
  double four_pi_g_;
  double omega_lambda_;
};

// The photons' omega at this temperature in kelvin.
double omega_of_photons(double temperature, double h);

}  // namespace weft::cosmology
