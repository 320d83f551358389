// Times and counts an iteration of the pressure's solver, with the default variants.
#pragma once

#include <optional>

#include "mesh/mesh.hpp"
#include "runtime/engine.hpp"

namespace weft {

struct SolveFigures {
  int iterations = 0;  // That the next two are of.
  double seconds = 0;
  Counts counts;  // Of this rank.
  // On the emulator: the bytes of vectors that Helmholtz touches, over those of its input and
  // output.
  std::optional<double> touched_over_needed;
};

// Collective. The mesh's first boundary, if it has any, holds the pressure.
SolveFigures measure_solve(Engine& engine, const Mesh& mesh);

}  // namespace weft
