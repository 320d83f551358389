// Finds what a Gmsh file says of one rank's faces: their boundaries and their periodic images.
#pragma once

#include <cstdint>
#include <map>

#include "formats/meshes/cell_mesh.hpp"
#include "formats/meshes/gmsh_file.hpp"

namespace weft {

// Collective. Every rank gets the same boundary names. Returns the tag of each.
std::map<std::string, std::int64_t> mark_gmsh_faces(CellMesh& mesh, const GmshFile& file,
                                                    const Communicator& ranks);

}  // namespace weft
