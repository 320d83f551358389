// Reads Nek5000's .re2 files.
#pragma once

#include "formats/meshes/mesh_file.hpp"

namespace weft {

// As read_nmsh. It leaves out the solid elements of a mesh for conjugate heat transfer.
Mesh read_re2(const std::filesystem::path& path, int order, const Communicator& ranks,
              const AdmitMesh& admit);

}  // namespace weft
