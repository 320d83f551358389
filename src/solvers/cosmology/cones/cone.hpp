// Where an observer's past light cone stands in one cycle, and what that cycle's files are called.
#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <string_view>

#include "solvers/cosmology/universe.hpp"

namespace weft::cosmology {

// It shrinks at the speed of light. A cycle stands for the time from the middle of the last step to
// the middle of the next, and so for the shell from `outer` to `inner`.
struct Cone {
  Cone(const ConeSettings& wishes, const Epoch& now)
      : settings(wishes),
        epoch(now),
        radius(wishes.time - now.time),
        outer(radius + now.last_step / 2),
        // To the bit, the next cycle's `outer`.
        inner(wishes.time - (now.time + now.step) + now.step / 2),
        maps_outer(radius + wishes.covering * now.last_step / 2),
        maps_inner(radius - wishes.covering * now.step / 2) {}

  [[nodiscard]] bool asks_for(std::string_view output) const {
    return cosmology::asks_for(settings.outputs, output);
  }
  // Whether any distance between these is asked for.
  [[nodiscard]] bool reaches(double low, double high) const {
    return low < settings.farthest && high >= settings.nearest && high > 0;
  }
  [[nodiscard]] std::filesystem::path path(const std::filesystem::path& folder,
                                           std::string_view ending) const {
    return folder / fmt::format("{}_{:04}_{}", settings.base, epoch.cycle, ending);
  }

  const ConeSettings& settings;
  Epoch epoch;
  double radius;
  double outer;
  double inner;
  // Maps overlap those of neighbouring cycles, so that they can be interpolated in time.
  double maps_outer;
  double maps_inner;
};

}  // namespace weft::cosmology
