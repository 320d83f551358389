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
constexpr double mean_thermal_momentum = 3.151;
// Below the first, rest mass is energy. Below the second, which is the cold matter's own speed,
// thermal motion no longer drowns the momentum and the stress.
constexpr double massive_speed = 0.1;
constexpr double cold_speed = 1e-3;

// The scale factor from which white noise of this power, in boxes, stays below that of a contrast,
// up to a wavenumber.
double quiet_from(double noise, const auto& contrast, double largest, const Universe& universe) {
  const LinearTheory& theory = universe.theory;
  const auto margin = [&](const LinearState& state, double k) {
    if (k > std::max(largest, 2 * std::numbers::pi)) return never;
    return 2 * std::pow(universe.settings.primordial(k) * contrast(state), 2) - noise;
  };
  const auto is_quiet = [&](double a) {
    return std::ranges::none_of(theory.at(a, margin), [](double left) { return left < 0; });
  };
  const auto found = std::ranges::find_if(theory.scale_factors(), is_quiet);
  return found == theory.scale_factors().end() ? never : *found;
}

// A case that gives a switch wants the particles as soon as they do no harm. Otherwise they must
// also tell more of their own species than linear theory does.
double usable_from(const Species& species, bool is_asked, const Universe& universe) {
  const double nyquist = std::numbers::pi * universe.settings.side;
  const double noise = 1 / static_cast<double>(species.total);
  const auto neutrinos = static_cast<double>(universe.settings.model.neutrinos.size());
  const double share = species.omega / universe.background.matter(1);
  const double harmless = quiet_from(neutrinos * share * share * noise / harmless_noise,
                                     std::mem_fn(&LinearState::comoving), nyquist, universe);
  if (is_asked) return harmless;
  const auto own = [&](const LinearState& state) {
    return state.parts[first_neutrino_part + *species.neutrino].rest_mass / species.omega;
  };
  return std::max(harmless,
                  quiet_from(noise / faint_noise, own, trusted_share * nyquist, universe));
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
    const double quiet =
        std::max(usable_from(species, asked.energy > 0, universe), momentum / massive_speed);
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
