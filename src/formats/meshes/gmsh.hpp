// Reads Gmsh's .msh files, of version 2.2 or 4.1.
#pragma once

#include "formats/meshes/mesh_file.hpp"

namespace weft {

// As read_mesh, but elements keep their handedness, and unused boundary names remain.
Mesh read_gmsh(const std::filesystem::path& path, int order, const Communicator& ranks,
               const AdmitMesh& admit);

}  // namespace weft
