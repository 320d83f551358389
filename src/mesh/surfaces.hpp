// Turns groups of inner faces into surfaces, which the flow passes and monitors measure.
#pragma once

#include <string>
#include <vector>

#include "mesh/mesh.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// Collective. These distinct boundaries, all of whose faces have Beyond::neighbour, move to
// surface_names. On each connected piece the normals point to one side: outwards if it is closed,
// and else up the axis that it faces most. Pieces end where a surface branches.
void make_surfaces(Mesh& mesh, const std::vector<std::string>& names, const Communicator& ranks);

}  // namespace weft
