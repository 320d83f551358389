#include "solvers/cosmology/universe.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace weft::cosmology {

Epoch with_step(Epoch epoch, const Settings& settings, const Background& background) {
  epoch.step = std::min(settings.method.courant_factor / settings.side,
                        settings.method.step_limit / background.hubble(epoch.a));
  epoch.next_a = background.advanced(background.advanced(epoch.a, epoch.step / 2), epoch.step / 2);
  return epoch;
}

Epoch next_epoch(const Epoch& epoch, const Settings& settings, const Background& background) {
  return with_step({.cycle = epoch.cycle + 1,
                    .time = epoch.time + epoch.step,
                    .a = epoch.next_a,
                    .last_step = epoch.step,
                    .last_a = epoch.a},
                   settings, background);
}

Universe::Universe(Engine& engine, Settings wishes)
    : settings(std::move(wishes)),
      background(settings.model),
      // A step beyond the end, and at least until today, so that later outputs change no value.
      theory(settings, 1 / (1 + settings.initial_redshift),
             std::exp(std::min(2 * settings.method.step_limit, 2.)) /
                 std::min(1 + final_redshift(settings), 1.)),
      cube(engine, settings.side, settings.precision, settings.ranks_along_y),
      fourier(cube),
      phi(cube),
      chi(cube),
      shift{CubeField(cube), CubeField(cube), CubeField(cube)} {
  for (int axis = 0; axis < 3 && writes(settings, "v"); ++axis) velocity.emplace_back(cube);
}

}  // namespace weft::cosmology
