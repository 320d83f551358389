// Launches a deposit in the way that suits the device.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "particles/deposit.kernel.hpp"
#include "particles/particles.hpp"

namespace weft {

// `Arguments` has the members `particles` and `layers`, which this fills in.
template <class Arguments>
class Deposit {
 public:
  // `source` is a template of <Real, N, Across> in `file`. The cube must outlive this.
  Deposit(const grids::Cube& cube, const std::string& file, const std::string& source)
      : cube_(cube),
        is_atomic_(cube.device().features().is_gpu()),
        kernel_(cube.kernel<Arguments>(
            file, is_atomic_ ? "DepositAtomically" : "DepositByLayers",
            fmt::format("{}<{}, {}, {}>{}", source, name_of_type(cube.precision()), cube.side(),
                        cube.rods().along_y,
                        is_atomic_ ? "" : fmt::format(", {}", particles_in_a_pack(cube))))) {}

  // The particles must be settled. Cube::fold_ghosts completes the fields.
  void add(Particles& particles, Arguments arguments) const {
    arguments.particles = particles.arrays();
    if (is_atomic_) return kernel_.launch(particles.count(), arguments);

    // The plane between two layers passes through the cache twice, so they should be thick.
    const int planes = cube_.rod().z.count;
    const int thickness = std::clamp(planes / (4 * cube_.device().threads()), 1, 8);
    const int layers = (planes + thickness - 1) / thickness;
    for (const int parity : {0, 1}) {
      arguments.layers = {particles.plane_starts().data(), thickness, parity};
      kernel_.launch((layers + 1 - parity) / 2, arguments);
    }
  }

 private:
  const grids::Cube& cube_;
  bool is_atomic_;
  Kernel<Arguments> kernel_;
};

}  // namespace weft
