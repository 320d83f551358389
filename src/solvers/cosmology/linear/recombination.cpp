// Hydrogen is Peebles's (1968) three-level atom, with the rates of Seager, Sasselov & Scott (1999).
// Helium stays in Saha's equilibrium. The units are SI, and energies are temperatures.
#include "solvers/cosmology/linear/recombination.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace weft::cosmology {
namespace {

constexpr double megaparsec = 3.085677581e22;
constexpr double speed_of_light = 299792458;
constexpr double thomson_area = 6.6524587e-29;
constexpr double critical_nuclei = 11.2233;  // Atoms of hydrogen in the critical density, per h².
constexpr double hydrogen_binding = 157803;
constexpr double helium_binding = 285325;
constexpr double helium_ion_binding = 631462;
constexpr double lyman_alpha = 121.567e-9;
constexpr double two_photon_rate = 8.2246;

// The right side of Saha's equation.
double saha(double binding, double temperature) {
  return 2.4147e21 * std::pow(temperature, 1.5) * std::exp(-binding / temperature);
}

// The share of hydrogen that is ionised after a backward Euler step of so many Hubble times.
double recombined(double ionised, double step, double temperature, double nuclei, double hubble) {
  const double t = temperature / 1e4;
  const double capture = 1.14 * 4.309e-19 * std::pow(t, -0.6166) / (1 + 0.6703 * std::pow(t, 0.53));
  const double release = capture * saha(hydrogen_binding / 4, temperature);
  const double trapped =
      std::pow(lyman_alpha, 3) * nuclei * (1 - ionised) / (8 * std::numbers::pi * hubble);
  const double settling =
      (1 + trapped * two_photon_rate) / (1 + trapped * (two_photon_rate + release));
  const double down = step / hubble * settling * capture * nuclei;
  const double up = down / nuclei * saha(hydrogen_binding, temperature);
  return 2 * (ionised + up) / (1 + up + std::sqrt(std::pow(1 + up, 2) + 4 * down * (ionised + up)));
}

// Free ones for each of its nuclei, among so many from hydrogen.
double electrons_of_helium(double temperature, double others) {
  const double once = 4 * saha(helium_binding, temperature) / others;
  const double twice = once * saha(helium_ion_binding, temperature) / others;
  return (once + 2 * twice) / (1 + once + twice);
}

}  // namespace

Opacity::Opacity(const Background& background) {
  const Model& model = background.model();
  if (!recombines(model)) return;
  const double box = model.boxsize / model.h * megaparsec;
  const double today =
      critical_nuclei * model.omega_baryons * model.h * model.h * (1 - model.helium);
  const double helium = model.helium / (3.9715 * (1 - model.helium));
  per_electron_ = today * thomson_area * box;

  // From 50,000 K, where all is ionised, to 50 K, where little changes any more.
  constexpr int nodes = 350;
  constexpr int steps_per_node = 10;
  constexpr double step = 0.002;
  first_ = std::log(background.temperature() / 5e4);
  std::vector<double> times;
  std::vector<double> electrons;
  double ionised = 1;
  for (int i = 0; i < nodes * steps_per_node; ++i) {
    const double a = std::exp(first_ + i * step);
    const double temperature = background.temperature() / a;
    const double nuclei = today / (a * a * a);
    ionised = recombined(ionised, step, temperature, nuclei,
                         background.hubble(a) / a * speed_of_light / box);
    if (i % steps_per_node != 0) continue;
    times.push_back(std::log(a));
    electrons.push_back(std::log(ionised + helium * electrons_of_helium(temperature, nuclei)));
  }
  last_ = times.back();
  electrons_.emplace(times, electrons);
}

double Opacity::operator()(double a) const {
  if (!electrons_) return 0;
  return per_electron_ * std::exp((*electrons_)(std::clamp(std::log(a), first_, last_))) / (a * a);
}

}  // namespace weft::cosmology
