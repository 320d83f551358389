// What the sweeps of all devices share.
//
// A Program has GridTraits; its numbers of `parameters`, `arrays` and `outputs`, which go to the
// first arrays; a bit in `closures` for each kind that it uses; and
//   shape(given)            the GridShape, perhaps as constants
//   evaluate(site, out)     the outputs at a site
//   conditions<Face>(site)  imposes those of one face at a point
#pragma once

#include "grids/stencils/conditions.kernel.hpp"
#include "grids/stencils/face_fluxes.kernel.hpp"
#include "grids/stencils/strata.kernel.hpp"
#include "grids/sweeps/ahead.kernel.hpp"

namespace weft::kernel {

struct SweepArguments : GridArguments {
  double time_of_conditions;
  int face;  // For a kernel that imposes one face's conditions, whose points are then the box.
};

struct CpuSweepArguments {
  const SweepArguments* all;
  GridBox box;
  const char* wrapped;  // For each output, the width of the periodic halos to fill in its rows.
  ArraysAhead ahead;
};

template <class Program, int Face>
WEFT_FUNCTION void impose_at(const SweepArguments& arguments, const GridShape& shape, int i, int j,
                             int k) {
  auto site = GridSite<Program, 1, true>::at(arguments, shape, i, j, k);
  site.now = arguments.time_of_conditions;
  Program::template conditions<Face>(site);
}

// Calls work(Count<face>{}) for each face that has conditions.
template <class Program, int Face = 0>
WEFT_FUNCTION void for_each_face(auto work) {
  if constexpr ((Program::conditioned >> Face & 1) != 0) work(Count<Face>{});
  if constexpr (Face + 1 < 2 * Program::dimension) for_each_face<Program, Face + 1>(work);
}

}  // namespace weft::kernel
