// Sweeps a 2D mesh along z.
#pragma once

#include <span>

#include "mesh/mesh.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// Collective. The layers lie between `levels` of z, which ascend. Each element becomes a column of
// consecutive ones, and the two ends become the boundaries zmin and zmax.
void extrude(Mesh& mesh, std::span<const double> levels, const Communicator& ranks);

}  // namespace weft
