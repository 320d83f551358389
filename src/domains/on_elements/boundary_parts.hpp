// The boundaries that a case cuts out of its mesh's own: those given by `where`, and an axis.
#pragma once

#include "input/value.hpp"
#include "mesh/mesh.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// Both are collective, and take a mesh that is mapped. Their mistakes are InputErrors on all ranks.

// Makes the mesh the section of a body of revolution, and returns the boundaries on its axis.
std::vector<std::string> revolve(Mesh& mesh, const Place& place, const Communicator& ranks);

// For each of the `tables` of [boundary] that has a `where`. Returns any warnings.
std::vector<std::string> cut_out_parts(Mesh& mesh, const input::Value& tables,
                                       const std::vector<std::string>& axes,
                                       const Communicator& ranks);

}  // namespace weft
