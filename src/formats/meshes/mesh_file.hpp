// Reads a mesh in whichever format its name tells.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>

#include "mesh/mesh.hpp"
#include "mesh/shapes.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// Called on all ranks as soon as a mesh's size is known, before its points are allocated.
// To refuse the mesh, it throws on all ranks.
using AdmitMesh = std::function<void(int dimension, std::int64_t total_elements)>;

// A mesh, with what else its file tells.
struct FileMesh : Mesh {
  // Where each element's corners would be if the file had no curves; empty if where they are.
  std::vector<Point> straight;
  // The rest is the same on all ranks.
  int geometric_order = 0;                   // Or 0, if its curves are no polynomials.
  std::map<CellShape, std::int64_t> split;   // The cells that were split into the elements.
  double thinnest_cell = 0;                  // The least height of any of those.
  std::map<std::string, std::int64_t> tags;  // The file's numbers for its named groups of faces.
  std::vector<std::string> notes;            // For the log, on what was done to the file's cells.
};

// Collective. Each rank gets a run of the file's elements, with points at the Gauss-Lobatto nodes
// of `order` and with the file's boundaries and periodic faces. Left-handed elements are mirrored.
// The mesh is not yet partitioned or validated, and outer faces that the file leaves without a
// name have none. Whatever is wrong with the file is an InputError on all ranks.
FileMesh read_mesh(const std::filesystem::path& path, int order, const Communicator& ranks,
                   const AdmitMesh& admit = {}, bool with_solids = false);

// The same for each format, but elements keep their handedness, and unused boundary names remain.
// Only the last has solid elements, which make the group "solid" or are left out.
using MeshReader = FileMesh(const std::filesystem::path& path, int order, const Communicator& ranks,
                            const AdmitMesh& admit);
MeshReader read_gmsh, read_nmsh, read_abaqus, read_ism, read_exodus, read_cgns;
FileMesh read_re2(const std::filesystem::path& path, int order, const Communicator& ranks,
                  const AdmitMesh& admit, bool with_solids);

}  // namespace weft
