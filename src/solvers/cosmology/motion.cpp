#include "solvers/cosmology/motion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace weft::cosmology {
namespace {

constexpr const char* motion_file = "solvers/cosmology/motion.kernel.hpp";
constexpr double most_sub_steps = 1e4;

}  // namespace

Motion::Motion(Universe& universe) : universe_(universe) {
  const Method& method = universe.settings.method;
  const auto kernel_for = [&](const char* newtonian) {
    return universe.cube.kernel<Arguments>(
        motion_file, method.relativistic ? "GeodesicMotion" : newtonian,
        fmt::format("{}, {}", particles_in_a_pack(universe.cube), method.gradient_order));
  };
  move_ = kernel_for("NewtonianMotion");
  if (universe.settings.model.neutrinos.empty()) return;
  move_neutrinos_ = kernel_for("FastMotion");
  largest_momentum_ = universe.cube.kernel_for_any_rod<Arguments>(motion_file, "LargestMomentum");
}

void Motion::advance() {
  const Epoch& epoch = universe_.epoch;
  const Background& background = universe_.background;
  for (Species& species : universe_.species) {
    if (species.total == 0) continue;
    const int count = sub_steps(species);
    const double step = epoch.step / count;
    double a = epoch.a;
    for (int taken = 0; taken < count; ++taken) {
      kick_and_drift(species, a, (epoch.step + epoch.last_step) / 2 / count, step);
      species.particles.settle();
      a = background.advanced(background.advanced(a, step / 2), step / 2);
    }
  }
}

// Neutrinos are fast, so they take shorter steps through the frozen metric.
int Motion::sub_steps(Species& species) const {
  if (!species.neutrino) return 1;
  const Method& method = universe_.settings.method;
  const Epoch& epoch = universe_.epoch;
  const double q2 = universe_.cube.ranks().max(
      largest_momentum_.reduce(species.particles.count(), {species.particles.arrays()})[0]);
  const double speed = std::sqrt(q2 / (epoch.a * epoch.a + q2));
  const double count = std::ceil(speed * epoch.step * universe_.cube.side() / method.move_limit);
  return count > 1 ? static_cast<int>(std::min(count, most_sub_steps)) : 1;
}

void Motion::kick_and_drift(Species& species, double a, double kick_step, double drift_step) {
  const auto timed = universe_.cube.engine().timers.scope("kick and drift");
  const auto has_relaxed = [&](double scale) {
    return 1 / scale < 1 + universe_.settings.method.relaxation_redshift ? 1.0 : 0.0;
  };
  const double halfway = universe_.background.advanced(a, drift_step / 2);
  const auto& [bx, by, bz] = universe_.shift;
  const int width = particles_in_a_pack(universe_.cube);
  const Kernel<Arguments>& move = species.neutrino ? move_neutrinos_ : move_;
  move.launch((species.particles.count() + width - 1) / width,
              {.particles = species.particles.arrays(),
               .phi = universe_.phi.data(),
               .chi = universe_.chi.data(),
               .shift = {bx.data(), by.data(), bz.data()},
               .kick_step = kick_step,
               .kick_a = a,
               .drift_step = drift_step,
               .drift_a = halfway,
               .shift_in_kick = has_relaxed(a),
               .shift_in_drift = has_relaxed(halfway),
               .potentials_in_drift = species.neutrino ? 1 : has_relaxed(halfway)});
}

}  // namespace weft::cosmology
