#include "solvers/cosmology/linear/response.hpp"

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

double sum_over(const Parts& parts, const LinearState& state, double LinearState::Part::* member) {
  double sum = 0;
  for (const std::size_t part : parts) sum += state.parts[part].*member;
  return sum;
}

Gains gains_of(const Universe& universe, bool has_parts, const LinearTheory::Reading& reading) {
  // Any earlier, φ rings with the photons, and passes through zero.
  if (!has_parts || universe.epoch.redshift() > decoupled_redshift + 1) return {};
  const Spline ratio(universe.theory.wavenumbers(), universe.theory.at(universe.epoch.a, reading));
  Gains gains(kernel::gains_for(universe.settings.side));
  for (int i = kernel::gains_per_wave_number; i < std::ssize(gains); ++i)
    gains[i] = ratio(2 * std::numbers::pi * i / kernel::gains_per_wave_number);
  return gains;
}

}  // namespace

Gains share_in_phi(const Universe& universe) {
  using Part = LinearState::Part;
  const Parts dense = linear_parts(universe, &Switches::energy);
  const Parts stressed = linear_parts(universe, &Switches::stress);
  const double coupling = universe.background.four_pi_g() / universe.epoch.a;
  if (universe.settings.method.relativistic) {
    return gains_of(universe, !dense.empty(), [&](const LinearState& state, double k) {
      return -coupling * sum_over(dense, state, &Part::energy) / (k * k * state.phi);
    });
  }
  Parts sampled;
  for (const Species& species : universe.species) {
    if (species.neutrino && universe.epoch.a >= species.acts_from.energy)
      sampled.push_back(first_neutrino_part + *species.neutrino);
  }
  const double cold = universe.settings.model.omega_cdm + universe.settings.model.omega_baryons;
  return gains_of(universe, !dense.empty() || !stressed.empty(),
                  [&](const LinearState& state, double k) {
                    return (sum_over(dense, state, &Part::energy) +
                            k * k / coupling * sum_over(stressed, state, &Part::slip)) /
                           (cold * state.cold_count + sum_over(sampled, state, &Part::energy));
                  });
}

Gains slip_over_phi(const Universe& universe) {
  if (!universe.settings.method.relativistic) return {};
  const Parts parts = linear_parts(universe, &Switches::stress);
  return gains_of(universe, !parts.empty(), [&](const LinearState& state, double) {
    return sum_over(parts, state, &LinearState::Part::slip) / state.phi;
  });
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
  const auto member = is_energy ? &LinearState::Part::energy : &LinearState::Part::rest_mass;
  density.gains = gains_of(universe, !parts.empty(), [&](const LinearState& state, double k) {
    return sum_over(parts, state, member) / (k * k * state.phi);
  });
  return density;
}

}  // namespace weft::cosmology
