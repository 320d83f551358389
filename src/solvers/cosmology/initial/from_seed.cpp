// Evenly spread particles are displaced, and then set in motion, by linear theory (Adamek, Daverio,
// Durrer & Kunz 2016).
#include <fmt/format.h>

#include <cmath>

#include "input/paths.hpp"
#include "solvers/cosmology/initial/amplitudes.hpp"
#include "solvers/cosmology/initial/curved_patch.hpp"
#include "solvers/cosmology/initial/gradient.kernel.hpp"
#include "solvers/cosmology/settings/values.hpp"

namespace weft::cosmology {
namespace {

using input::Value;
using Arguments = kernel::GradientArguments<void>;

Tiling read_tiling(const Value& table, const SpeciesPlan& plan, std::size_t species, int side) {
  const std::vector<Value> files = table["template file"].items();
  const std::vector<Value> factors = table["tiling factor"].items();
  if (files.empty() && factors.empty()) return {1, side};
  const int tiles = factors.empty() ? 1 : for_species(factors, species).integer();
  if (tiles == 0 && !plan.neutrino) {
    table["tiling factor"].refuse(fmt::format("0 leaves the species {} no particles", plan.name),
                                  "give at least 1; only massive neutrinos can do without");
  }
  if (files.empty() || tiles == 0) return {4, tiles};

  const Value& file = for_species(files, species);
  input::require_file(file.path(), file.place(), "remove the key for a cubic lattice");
  Tiling tiling(file.path(), tiles);
  if (static_cast<double>(tiling.points()) * std::pow(tiles, 3) > 1e18) {
    table["tiling factor"].refuse("that is more particles than IDs can count", "lower it");
  }
  return tiling;
}

// The momentum per -∇φ of the growing mode, where matter dominates.
double momentum_per_force(const Background& background, double a) {
  const Model& model = background.model();
  double matter = model.omega_cdm + model.omega_baryons;
  for (const Neutrino& neutrino : model.neutrinos) matter += background.omega_of(neutrino);
  const double radiation =
      (model.omega_photons + model.omega_massless) / a + background.matter(a) - matter;
  return a * a * background.hubble(a) / (background.four_pi_g() * (matter + 4 * radiation / 3));
}

class FromSeed final : public InitialConditions {
 public:
  FromSeed(const Value& table, const Universe& universe)
      : noise_{.seed = static_cast<std::uint32_t>(table["seed"].long_integer()),
               .legacy = table["legacy modes"].boolean()},
        domain_(domain_of(table, universe.settings)),
        corrects_(table["correct displacement"].boolean()) {
    plans = plan_species(table, universe.settings);
    for (SpeciesPlan& plan : plans) {
      tilings_.push_back(read_tiling(table, plan, tilings_.size(), domain_.side));
      plan.total = tilings_.back().total();
    }
    if (universe.settings.patch) {
      const Settings inside = own_universe(universe.settings);
      const double a = 1 / (1 + inside.initial_redshift);
      amplitudes_ = read_amplitudes(table, inside, LinearTheory(inside, a, a), plans);
      momentum_unit_ = universe.settings.patch->initial_a / a;
    } else {
      amplitudes_ = read_amplitudes(table, universe.settings, universe.theory, plans);
      follows_theory = amplitudes_.follows_theory;
    }
    origin = fmt::format("Initial conditions from seed {} and {}", noise_.seed, amplitudes_.source);
  }

  void set(Universe& universe, Gravity& gravity) override {
    follow_ = universe.cube.kernel<Arguments>("solvers/cosmology/initial/gradient.kernel.hpp",
                                              "FollowGradient");
    const double a = 1 / (1 + universe.settings.initial_redshift);
    universe.epoch = with_step({.time = universe.background.conformal_time(a), .a = a},
                               universe.settings, universe.background);
    if (universe.settings.patch) patch_.emplace(*universe.settings.patch, universe, gravity);
    for (std::size_t i = 0; i < plans.size(); ++i) {
      if (const auto& motion = amplitudes_.species[i]; motion && plans[i].total > 0) {
        set_species(i, *motion, universe, gravity);
      }
    }
    universe.chi.zero();
    for (CubeField& component : universe.shift) component.zero();

    if (!amplitudes_.phi) {
      gravity.guess_phi();
      const double factor = momentum_per_force(universe.background, a);
      for (Species& species : universe.species) {
        push(species.particles, universe.phi, universe.phi, factor);
      }
    }
    if (patch_) patch_->add_potential();
    gravity.start_shift();
    gravity.start_chi();
    follow_ = {};
  }

 private:
  // The first species also draws φ. Until the metric is complete, its other fields are work space.
  void set_species(std::size_t index, const Disturbance& motion, Universe& universe,
                   Gravity& gravity) {
    const auto potentials = [&](const Disturbance& of, CubeField& displacement,
                                CubeField& velocity) {
      std::vector<RandomField> fields{{&displacement, of.count, response_of(index), true}};
      if (of.momentum) fields.push_back({&velocity, *of.momentum});
      return fields;
    };
    auto& [displacement, velocity, spare] = universe.shift;
    std::vector<RandomField> fields = potentials(motion, displacement, velocity);
    if (index == 0 && amplitudes_.phi) fields.push_back({&universe.phi, *amplitudes_.phi});
    draw_fields(fields, noise_, domain_, universe, gravity);
    const bool is_hybrid = index == 0 && amplitudes_.eighths;
    if (is_hybrid) {
      draw_fields(potentials(*amplitudes_.eighths, spare, universe.chi), noise_, domain_, universe,
                  gravity);
    }

    Particles& particles = universe.species[index].particles;
    universe.cube.ranks().together([&] {
      tilings_[index].add_to(particles, universe.cube, thermal_momenta(index, universe));
    });
    particles.settle();
    if (patch_) patch_->fill(particles);
    follow_.launch(particles.count(), {particles.arrays(), displacement.data(),
                                       (is_hybrid ? spare : displacement).data(), 1, true});
    particles.settle();
    if (motion.momentum)
      push(particles, velocity, is_hybrid ? universe.chi : velocity, momentum_unit_);
    if (patch_) patch_->set_in_motion(particles);
  }

  void push(Particles& particles, const CubeField& potential, const CubeField& eighths,
            double factor) const {
    follow_.launch(particles.count(),
                   {particles.arrays(), potential.data(), eighths.data(), -factor, false});
  }

  // Neutrinos leave their template at once, so nothing is gained by allowing for it.
  [[nodiscard]] Stencil response_of(std::size_t index) const {
    if (!corrects_ || plans[index].neutrino) return plain_response();
    const Tiling& tiling = tilings_[index];
    const auto corner = noise_.legacy ? tiling.corner_response(domain_.side) : std::nullopt;
    return corner ? *corner : tiling.mean_response(domain_.side);
  }

  [[nodiscard]] std::function<std::array<double, 3>(std::int64_t)> thermal_momenta(
      std::size_t index, const Universe& universe) const {
    const std::optional<int> neutrino = plans[index].neutrino;
    if (!neutrino) return {};
    const double scale =
        universe.background.thermal_momentum(universe.settings.model.neutrinos[*neutrino]);
    return [this, number = *neutrino, scale](std::int64_t id) {
      std::array<double, 3> momentum = noise_.thermal_momentum(number, id);
      for (double& component : momentum) component *= scale;
      return momentum;
    };
  }

  std::vector<Tiling> tilings_;
  Noise noise_;
  Domain domain_;
  bool corrects_;
  Amplitudes amplitudes_;
  double momentum_unit_ = 1;  // The run's scale factor, over that of the amplitudes.
  std::optional<CurvedPatch> patch_;
  Kernel<Arguments> follow_;
};

}  // namespace

std::unique_ptr<InitialConditions> from_seed(const Value& table, const Universe& universe) {
  std::unique_ptr<InitialConditions> conditions;
  universe.cube.ranks().together([&] { conditions = std::make_unique<FromSeed>(table, universe); });
  return conditions;
}

}  // namespace weft::cosmology
