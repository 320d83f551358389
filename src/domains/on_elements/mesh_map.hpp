// Moves a mesh's nodes by the user's expression.
#pragma once

#include "input/value.hpp"
#include "mesh/mesh.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// Collective. A map that inverts an element, or after which periodic faces are no longer
// translations of each other, is an InputError at its key, on all ranks.
void apply_map(Mesh& mesh, const input::Value& key, const Communicator& ranks);

}  // namespace weft
