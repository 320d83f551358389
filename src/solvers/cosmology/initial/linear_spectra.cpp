#include "solvers/cosmology/initial/linear_spectra.hpp"

#include <cmath>
#include <numbers>

#include "solvers/cosmology/initial/amplitudes.hpp"
#include "solvers/cosmology/initial/sources.hpp"
#include "solvers/cosmology/initial/transfers.hpp"
#include "solvers/cosmology/settings/values.hpp"

namespace weft::cosmology {
namespace {

std::vector<double> starting_from(const auto& cold_count, const LinearTheory& theory) {
  return theory.at(theory.scale_factors().front(), [&](const LinearState& state, double k) {
    return cold_count(k) / state.cold_count;
  });
}

// With both photons and baryons, the fitting formula is only a stand-in for the theory.
std::vector<double> own_amplitudes(const Settings& settings, const LinearTheory& theory) {
  if (recombines(settings.model)) {
    return theory.at(1, [&](const LinearState&, double k) { return settings.primordial(k); });
  }
  const Transfers fitted = fitted_transfers(settings);
  const Spline count(fitted.k, fitted.cdm.count);
  return starting_from([&](double k) { return settings.primordial(k) * count(k); }, theory);
}

}  // namespace

std::vector<double> linear_amplitudes(const input::Value& table, const Universe& universe) {
  const Settings& settings = universe.settings;
  if (!key_or_synonym(table, "Tk file")) return own_amplitudes(settings, universe.theory);
  const Amplitudes start = read_amplitudes(table, universe, plan_species(table, settings));
  return starting_from(*start.cold_count, universe.theory);
}

double sigma8_of(Settings settings) {
  // A box whose wavenumbers run from 0.002 to 5 h/Mpc.
  const double box = 1000 * std::numbers::pi;
  settings.primordial.pivot *= box / settings.model.boxsize;
  settings.model.boxsize = box;
  settings.side = 3000;
  const double start = std::min(1 / (1 + settings.initial_redshift), 1.);
  settings.initial_redshift = 1 / start - 1;
  const LinearTheory theory(settings, start, 1);
  const std::vector<double> amplitudes = own_amplitudes(settings, theory);
  std::vector<double> power =
      theory.at(1, [](const LinearState& state, double) { return state.comoving; });
  for (std::size_t i = 0; i < power.size(); ++i)
    power[i] = 2 * std::pow(amplitudes[i] * power[i], 2);
  return deviation_in_spheres(theory.wavenumbers(), power, 8 / box);
}

}  // namespace weft::cosmology
