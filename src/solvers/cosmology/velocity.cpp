#include "solvers/cosmology/velocity.hpp"

#include "solvers/cosmology/linear/growth.hpp"

namespace weft::cosmology {
namespace {

constexpr const char* velocity_file = "solvers/cosmology/velocity.kernel.hpp";

// Linear velocities go as the rate of the growth factor.
double linear_speed(double a, const Background& background) {
  const auto [factor, rate] = growth_until(a, background);
  return factor * rate * background.hubble(a);
}

}  // namespace

Velocity::Velocity(Universe& universe)
    : universe_(universe),
      momentum_(cube_, velocity_file, "VertexMomentum"),
      divide_(cube_.kernel<Arguments>(velocity_file, "DivideMomentum")),
      slopes_(cube_.kernel<Arguments>(velocity_file, "VelocitySlopes")) {}

Velocity::Arguments Velocity::arguments(CubeField& scalar, const Fields& vector) {
  return {.velocity = addresses_of<3>(velocity_),
          .vector = addresses_of<3>(vector),
          .scalar = scalar.data(),
          .phi = universe_.phi.data(),
          .chi = universe_.chi.data(),
          .a = universe_.epoch.a,
          .relativity = universe_.settings.method.relativistic ? 1.0 : 0.0,
          .rod = cube_.rod()};
}

void Velocity::update(CubeField& energy, const Fields& vector) {
  const auto timed = cube_.engine().timers.scope("velocity");
  for (CubeField* component : vector) component->zero();
  for (Species& species : universe_.species) {
    if (species.neutrino) continue;
    momentum_.add(species.particles, {.mass = species.mass() * static_cast<double>(cube_.cells()),
                                      .momentum = addresses_of<3>(vector)});
  }
  cube_.fold_ghosts(vector);

  Arguments given = arguments(energy, vector);
  if (const Epoch& epoch = universe_.epoch; epoch.last_a > 0) {
    given.growth = linear_speed(epoch.a, universe_.background) /
                   linear_speed(epoch.last_a, universe_.background);
  }
  divide_.launch(cube_.rows(), given);
  cube_.fill_ghosts(velocity_);
}

void Velocity::differentiate(CubeField& divergence, const Fields& curl) {
  slopes_.launch(cube_.rows(), arguments(divergence, curl));
}

}  // namespace weft::cosmology
