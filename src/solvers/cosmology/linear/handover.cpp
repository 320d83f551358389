#include "solvers/cosmology/linear/handover.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace weft::cosmology {
namespace {

// Of the matter's linear power, at any wavenumber up to Nyquist's.
constexpr double harmless_noise = 1e-3;
constexpr double mean_thermal_momentum = 3.151;
// Below the first, rest mass is energy. Below the second, which is the cold matter's own speed,
// thermal motion no longer drowns the momentum and the stress.
constexpr double massive_speed = 0.1;
constexpr double cold_speed = 1e-3;

// The scale factor from which noise of this power, in boxes, is harmless.
double quiet_from(double noise, const Universe& universe) {
  const LinearTheory& theory = universe.theory;
  const auto margin = [&](const LinearState& state, double k) {
    if (k > std::numbers::pi * universe.settings.side) return never;
    return 2 * harmless_noise * std::pow(universe.settings.primordial(k) * state.comoving, 2) -
           noise;
  };
  const auto is_quiet = [&](double a) {
    return std::ranges::none_of(theory.at(a, margin), [](double left) { return left < 0; });
  };
  const auto found = std::ranges::find_if(theory.scale_factors(), is_quiet);
  return found == theory.scale_factors().end() ? never : *found;
}

}  // namespace

void plan_handovers(Universe& universe) {
  const Method& method = universe.settings.method;
  for (Species& species : universe.species) {
    if (!species.neutrino) continue;
    const Switches& asked = method.neutrino_switches.at(*species.neutrino);
    species.responds = !method.linear.has_legacy_switches || universe.clustering.radiation;
    species.acts_from = species.total == 0 ? Switches{never, never, never} : asked;
    if (species.total == 0 || method.linear.has_legacy_switches) continue;

    const Neutrino& neutrino = universe.settings.model.neutrinos[*species.neutrino];
    const double momentum = mean_thermal_momentum * universe.background.thermal_momentum(neutrino);
    // All neutrinos' noise together is harmless.
    const double noise = static_cast<double>(method.neutrino_switches.size()) *
                         std::pow(species.omega / universe.background.matter(1), 2) /
                         static_cast<double>(species.total);
    const double quiet = std::max(quiet_from(noise, universe), momentum / massive_speed);
    const double energy = std::max(quiet, asked.energy);
    const auto from = [&](double a) {
      return a > 0 ? std::max(a, quiet) : std::max(energy, momentum / cold_speed);
    };
    species.acts_from = {energy, from(asked.momentum), from(asked.stress)};
  }
}

std::vector<std::string> describe_linear_species(const Universe& universe) {
  std::vector<std::string> parts;
  if (universe.clustering.radiation && universe.background.temperature() > 0)
    parts.emplace_back("radiation");
  if (universe.clustering.fluid && universe.settings.model.omega_fluid > 0)
    parts.emplace_back("dark energy");
  for (const Species& species : universe.species) {
    if (!species.is_linear(&Switches::energy, universe.epoch.a)) continue;
    const double redshift = 1 / species.acts_from.energy - 1;
    if (species.total == 0) {
      parts.push_back(species.name);
    } else if (redshift > final_redshift(universe.settings)) {
      parts.push_back(
          fmt::format("{} until its particles take over at z = {:.3g}", species.name, redshift));
    } else {
      parts.push_back(species.name + ", whose particles are too noisy to do more than trace it");
    }
  }
  if (parts.empty()) return {};
  return {fmt::format("by linear theory: {}", fmt::join(parts, "; "))};
}

}  // namespace weft::cosmology
