// Finds what a Gmsh file says of one rank's faces: their boundaries and their periodic images.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "formats/meshes/gmsh_file.hpp"
#include "mesh/mesh.hpp"

namespace weft {

using GmshNodes = std::unordered_map<std::int64_t, GmshNode>;

// Collective. The mesh's vertices are Gmsh's tags, and `nodes` holds them. Every rank gets the same
// boundary names.
void mark_gmsh_faces(Mesh& mesh, const GmshFile& file, const GmshNodes& nodes,
                     const Communicator& ranks);

}  // namespace weft
