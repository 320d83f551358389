// Writes Neko's .nmsh files.
#pragma once

#include "formats/meshes/mesh_file.hpp"

namespace weft {

struct NmshReport {
  std::vector<int> labels;   // Of the mesh's boundaries.
  double largest_shift = 0;  // Of a node, as the format has only midpoints and arcs.
};

// Collective. The mesh's order must be even and at least 4, and its elements in the order of their
// ids, as read_mesh leaves them. A tag or number that is no label of Neko's is an InputError.
NmshReport write_nmsh(const std::filesystem::path& path, const FileMesh& mesh,
                      const Communicator& ranks);

}  // namespace weft
