#include "solvers/cosmology/linear/response.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "solvers/cosmology/modes.kernel.hpp"

namespace weft::cosmology {
namespace {

using Parts = std::vector<std::size_t>;

// Those that are linear now, for one kind of source.
Parts linear_parts(const Universe& universe, double Switches::* source) {
  const double a = universe.epoch.a;
  Parts parts;
  const LinearSettings& linear = universe.settings.method.linear;
  if (universe.clustering.radiation && a < linear.radiation_until.*source)
    parts.push_back(radiation_part);
  if (universe.clustering.fluid && universe.settings.model.omega_fluid > 0)
    parts.push_back(fluid_part);
  for (const Species& species : universe.species) {
    if (species.is_linear(source, a)) parts.push_back(first_neutrino_part + *species.neutrino);
  }
  return parts;
}

// `share` takes a part and the wavenumber.
Gains over_phi(const Universe& universe, const Parts& parts, const auto& share) {
  // Any earlier, φ rings with the photons, and passes through zero.
  if (parts.empty() || universe.epoch.redshift() > decoupled_redshift + 1) return {};
  const LinearTheory& theory = universe.theory;
  const Spline ratio(theory.wavenumbers(),
                     theory.at(universe.epoch.a, [&](const LinearState& state, double k) {
                       double sum = 0;
                       for (const std::size_t part : parts) sum += share(state.parts[part], k);
                       return sum / state.phi;
                     }));
  Gains gains(kernel::gains_for(universe.settings.side));
  for (int i = kernel::gains_per_wave_number; i < std::ssize(gains); ++i)
    gains[i] = ratio(2 * std::numbers::pi * i / kernel::gains_per_wave_number);
  return gains;
}

Gains slips(const Universe& universe) {
  return over_phi(universe, linear_parts(universe, &Switches::stress),
                  [](const LinearState::Part& part, double) { return part.slip; });
}

}  // namespace

// Newton's particles feel only φ, so that takes up χ.
Gains share_in_phi(const Universe& universe) {
  const double coupling = universe.background.four_pi_g() / universe.epoch.a;
  Gains gains = over_phi(
      universe, linear_parts(universe, &Switches::energy),
      [&](const LinearState::Part& part, double k) { return -coupling * part.energy / (k * k); });
  if (universe.settings.method.relativistic) return gains;
  const Gains slip = slips(universe);
  gains.resize(std::max(gains.size(), slip.size()));
  for (std::size_t i = 0; i < slip.size(); ++i) gains[i] -= slip[i];
  return gains;
}

Gains slip_over_phi(const Universe& universe) {
  return universe.settings.method.relativistic ? slips(universe) : Gains{};
}

LinearDensity linear_density(const Universe& universe, Quantity quantity,
                             const std::vector<int>& only) {
  const bool is_energy = quantity == Quantity::energy;
  const double a = universe.epoch.a;
  LinearDensity density;
  Parts parts;
  for (int number = 0; number < std::ssize(universe.species); ++number) {
    const Species& species = universe.species[number];
    if (!species.is_linear(&Switches::energy, a) || !is_among(number, only)) continue;
    parts.push_back(first_neutrino_part + *species.neutrino);
    const Neutrino& neutrino = universe.settings.model.neutrinos[*species.neutrino];
    density.mean += is_energy ? universe.background.density_of(neutrino, a) : species.omega;
  }
  density.gains = over_phi(universe, parts, [&](const LinearState::Part& part, double k) {
    return (is_energy ? part.energy : part.rest_mass) / (k * k);
  });
  return density;
}

}  // namespace weft::cosmology
