#include "solvers/cosmology/matter.hpp"

namespace weft::cosmology {
namespace {

constexpr const char* sources_file = "solvers/cosmology/sources.kernel.hpp";

}  // namespace

Matter::Matter(Universe& universe)
    : universe_(universe),
      rest_mass_(universe.cube, sources_file, "RestMass"),
      stress_energy_(universe.cube, sources_file, "StressEnergy") {}

// Of a species' sources, those that its particles add to by now.
Sources Matter::switched_on(const Sources& sources, const Species& species) const {
  const Switches& from = species.acts_from;
  const auto once = [&](double a, const Fields& fields) {
    return universe_.epoch.a >= a ? fields : Fields{};
  };
  return {once(from.energy, sources.density), once(from.energy, sources.energy),
          once(from.momentum, sources.momentum), once(from.stress, sources.stress)};
}

void Matter::deposit_sources(const Sources& sources) {
  deposit(sources, [&](int species) { return switched_on(sources, universe_.species[species]); });
}

void Matter::deposit_all(const Sources& sources, const std::vector<int>& only) {
  deposit(sources, [&](int number) {
    if (!is_among(number, only)) return Sources{};
    const Species& species = universe_.species[number];
    return species.responds ? switched_on(sources, species) : sources;
  });
}

double Matter::smooth_energy() const {
  const double a = universe_.epoch.a;
  double energy = 0;
  for (const Species& species : universe_.species) {
    if (species.neutrino && a < species.acts_from.energy) {
      energy +=
          universe_.background.density_of(universe_.settings.model.neutrinos[*species.neutrino], a);
    }
  }
  return energy;
}

void Matter::deposit(const Sources& sources, const std::function<Sources(int species)>& share_of) {
  const auto timed = universe_.cube.engine().timers.scope("deposit");
  Fields all;
  for (const Fields& fields : {sources.density, sources.energy, sources.momentum, sources.stress})
    all.insert(all.end(), fields.begin(), fields.end());
  for (CubeField* field : all) field->zero();

  for (int number = 0; Species & species : universe_.species) {
    const auto [density, energy, momentum, stress] = share_of(number++);
    if (species.total == 0) continue;
    const double mass = species.mass() * static_cast<double>(universe_.cube.cells());
    if (!density.empty())
      rest_mass_.add(species.particles, {.mass = mass, .energy = density[0]->data()});
    if (energy.empty() && momentum.empty() && stress.empty()) continue;
    stress_energy_.add(species.particles, {.mass = mass,
                                           .a = universe_.epoch.a,
                                           .phi = universe_.phi.data(),
                                           .energy = addresses_of<1>(energy)[0],
                                           .momentum = addresses_of<3>(momentum),
                                           .stress = addresses_of<6>(stress)});
  }
  universe_.cube.fold_ghosts(all);
}

}  // namespace weft::cosmology
