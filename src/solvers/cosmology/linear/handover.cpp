#include "solvers/cosmology/linear/handover.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

namespace weft::cosmology {
namespace {

// Of the matter's linear power, at any wavenumber up to Nyquist's.
constexpr double harmless_noise = 1e-3;
// Of the neutrino's own, as far as the mesh is trusted.
constexpr double faint_noise = 0.1;
// Below the first, rest mass is energy. Below the second, which is the cold matter's own speed,
// thermal motion no longer drowns the momentum and the stress.
constexpr double massive_speed = 0.1;
constexpr double cold_speed = 1e-3;

double mean_momentum(const Species& species, const Universe& universe) {
  return 3.151 *
         universe.background.thermal_momentum(universe.settings.model.neutrinos[*species.neutrino]);
}

// Of a species' particles, in boxes. It is white up to the distance that they stream.
double noise_of(const Species& species, double k, const Universe& universe) {
  const double a = universe.theory.scale_factors().front();
  const double reach = 2 * mean_momentum(species, universe) / (a * universe.background.hubble(a));
  return std::min(std::pow(k * reach, 2), 1.) / static_cast<double>(species.total);
}

// The scale factor from which that stays below the power of a contrast, up to a wavenumber.
double quiet_from(const Species& species, const auto& contrast, double largest,
                  const Universe& universe) {
  const LinearTheory& theory = universe.theory;
  std::vector<double> least;
  for (const double k : theory.wavenumbers()) {
    if (k > std::max(largest, 2 * std::numbers::pi)) break;
    least.push_back(std::sqrt(noise_of(species, k, universe) / 2) /
                    universe.settings.primordial(k));
  }
  const auto is_quiet = [&](double a) {
    const std::vector<double> signal =
        theory.at(a, [&](const LinearState& state, double) { return std::abs(contrast(state)); });
    return std::equal(least.begin(), least.end(), signal.begin(), std::less_equal());
  };
  const auto found = std::ranges::find_if(theory.scale_factors(), is_quiet);
  if (found == theory.scale_factors().begin()) return 0;
  return found == theory.scale_factors().end() ? never : *found;
}

// A case that gives a switch wants the particles as soon as they do no harm. Otherwise they must
// also tell more of their own species than linear theory does.
double usable_from(const Species& species, bool is_asked, const Universe& universe) {
  const double nyquist = std::numbers::pi * universe.settings.side;
  const auto neutrinos = static_cast<double>(universe.settings.model.neutrinos.size());
  const double share = species.omega / universe.background.matter(1);
  const auto all = [&](const LinearState& state) {
    return std::sqrt(harmless_noise / neutrinos) * state.comoving / share;
  };
  const auto own = [&](const LinearState& state) {
    return std::sqrt(faint_noise) * state.parts[first_neutrino_part + *species.neutrino].rest_mass /
           species.omega;
  };
  return std::max({quiet_from(species, all, nyquist, universe),
                   is_asked ? 0 : quiet_from(species, own, trusted_share * nyquist, universe),
                   mean_momentum(species, universe) / massive_speed});
}

// Linear neutrinos take their phases from the cold matter, so that must have some at every scale.
void require_cold_matter(const Universe& universe, const input::Value& table) {
  const double a = std::max(universe.theory.scale_factors().front(), 1 / (1 + decoupled_redshift));
  const auto is_linear = [&](const Species& species) {
    return species.is_linear(&Switches::energy, a);
  };
  if (std::ranges::none_of(universe.species, is_linear)) return;
  const auto count = [](const LinearState& state, double) { return state.cold_count; };
  if (std::ranges::max(universe.theory.at(a, count)) < 0) return;
  table["m_ncdm"].refuse(
      "there is too little cold dark matter for linear neutrinos to follow, and their particles "
      "are too noisy",
      "raise omega_cdm, or give them more particles");
}

}  // namespace

void plan_handovers(Universe& universe, const input::Value& table) {
  const Method& method = universe.settings.method;
  for (Species& species : universe.species) {
    if (!species.neutrino) continue;
    const Switches& asked = method.neutrino_switches.at(*species.neutrino);
    species.responds = !method.linear.has_legacy_switches || universe.clustering.radiation;
    species.acts_from = species.total == 0 ? Switches{never, never, never} : asked;
    if (species.total == 0 || method.linear.has_legacy_switches) continue;

    const double quiet = usable_from(species, asked.energy > 0, universe);
    const double energy = std::max(quiet, asked.energy);
    const auto from = [&](double a) {
      return a > 0 ? std::max(a, quiet)
                   : std::max(energy, mean_momentum(species, universe) / cold_speed);
    };
    species.acts_from = {energy, from(asked.momentum), from(asked.stress)};
  }
  require_cold_matter(universe, table);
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
