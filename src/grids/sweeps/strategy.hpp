// Has the tuner choose how the sweeps of a time step go through the grid.
#pragma once

#include "grids/sweeps/runner.hpp"

namespace weft::grids {

struct Strategy {
  int depth = 0;  // Steps in a time tile, or zero for one pass at a time.
  Traversal traversal;
  Style style;
};

struct Steppable {
  std::span<Sweep* const> sweeps;  // Of one step.
  int arrays = 0;
  // These are collective. The tuner calls none of them unless it has variants to try.
  std::function<void()> reset;
  std::function<void(const Strategy&, int steps)> advance;
  std::function<std::vector<double>()> checksums;
};

// Collective. The choices are `depth`, `tile` and `schedule`; on a GPU only `tile` has any effect.
// The state is as `reset` leaves it, or untouched.
Strategy choose_strategy(Store& store, const Steppable& steppable);

}  // namespace weft::grids
