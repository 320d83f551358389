#include "solvers/cosmology/background.hpp"

#include <cmath>
#include <numbers>
#include <utility>

namespace weft::cosmology {
namespace {

// gevolution's values.
constexpr double hubble_length = 2997.92458;        // In Mpc/h.
constexpr double photons_per_kelvin4 = 4.48147e-7;  // Ω h² / T⁴.
constexpr double boltzmann = 8.61733e-5;            // In eV/K.
constexpr double neutrino_mass_per_omega = 93.14;   // In eV, per Ω h².
constexpr double fermi_dirac_norm = 1.80308535;     // The integral of x² / (eˣ + 1).

// Gauss-Legendre quadrature with four nodes on each panel, from 0 to `end`.
double integral(const auto& function, double end, int panels) {
  constexpr std::pair<double, double> nodes[] = {{0.3399810435848563, 0.6521451548625461},
                                                 {0.8611363115940526, 0.3478548451374538}};
  const double half = end / panels / 2;
  double sum = 0;
  for (int panel = 0; panel < panels; ++panel) {
    const double middle = (2 * panel + 1) * half;
    for (const auto& [node, weight] : nodes) {
      sum += weight * (function(middle - node * half) + function(middle + node * half));
    }
  }
  return sum * half;
}

}  // namespace

double omega_of_photons(double temperature, double h) {
  return photons_per_kelvin4 * std::pow(temperature, 4) / (h * h);
}

Background::Background(Model model)
    : model_(std::move(model)),
      four_pi_g_(1.5 * std::pow(model_.boxsize / hubble_length, 2)),
      omega_lambda_(1 - model_.omega_cdm - model_.omega_baryons - model_.omega_photons -
                    model_.omega_massless - model_.omega_fluid - model_.omega_curvature) {
  for (const Neutrino& neutrino : model_.neutrinos) omega_lambda_ -= omega_of(neutrino);
}

double Background::omega_of(const Neutrino& neutrino) const {
  return neutrino.mass * neutrino.degeneracy / (neutrino_mass_per_omega * model_.h * model_.h);
}

double Background::temperature() const {
  return std::pow(model_.omega_photons * model_.h * model_.h / photons_per_kelvin4, 0.25);
}

double Background::thermal_momentum(const Neutrino& neutrino) const {
  return boltzmann * temperature() * neutrino.temperature / neutrino.mass;
}

double Background::density_of(const Neutrino& neutrino, double a) const {
  const double speed = thermal_momentum(neutrino) / a;
  const auto energies = [&](double x) {
    return x * x * std::sqrt(1 + x * x * speed * speed) / (std::exp(x) + 1);
  };
  return omega_of(neutrino) * integral(energies, 32, 32) / fermi_dirac_norm;
}

double Background::matter(double a) const {
  double density = model_.omega_cdm + model_.omega_baryons;
  for (const Neutrino& neutrino : model_.neutrinos) density += density_of(neutrino, a);
  return density;
}

double Background::fluid(double a) const {
  return model_.omega_fluid * std::exp(3 * model_.wa * (a - 1)) *
         std::pow(a, -3 * (model_.w0 + model_.wa));
}

double Background::hubble(double a) const {
  const double radiation = model_.omega_photons + model_.omega_massless;
  return std::sqrt(2 * four_pi_g_ / 3 *
                   (matter(a) / a + omega_lambda_ * a * a + radiation / (a * a) + fluid(a) / a +
                    model_.omega_curvature));
}

double Background::advanced(double a, double step) const {
  const auto rate = [&](double at) { return at * hubble(at); };
  const double first = rate(a);
  const double second = rate(a + step / 2 * first);
  const double third = rate(a + step / 2 * second);
  const double fourth = rate(a + step * third);
  return a + step / 6 * (first + 2 * second + 2 * third + fourth);
}

double Background::conformal_time(double a) const {
  // In s = a^(1/4) the integrand is smooth, with or without radiation.
  return integral([&](double s) { return 4 / (s * hubble(std::pow(s, 4))); }, std::pow(a, 0.25),
                  64);
}

double Background::age(double a, const std::function<double(double)>& pace) const {
  return integral([&](double s) { return 2 * s * pace(s * s) / hubble(s * s); }, std::sqrt(a), 16);
}

}  // namespace weft::cosmology
