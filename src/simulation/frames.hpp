// A run's series of pictures, for a movie.
#pragma once

#include "input/case.hpp"
#include "simulation/solver.hpp"

namespace weft {

// What the frames show. Their schedule is among the loop's keys.
input::Keys frame_keys();

struct Frames {
  Sampling::Painter paint;  // Empty if the case has none.
  ValueRange range;         // If the case fixes one.
};

// Collective.
Frames prepare_frames(const input::Case& input, Solver& solver);

}  // namespace weft
