// Turns a case's [mesh] table into a mesh on which the element solvers can start.
#pragma once

#include "domains/on_elements/mesh_layout.hpp"
#include "domains/on_elements/regions.hpp"
#include "input/case.hpp"
#include "input/keys.hpp"
#include "mesh/boundaries.hpp"
#include "ranks/communicator.hpp"
#include "runtime/loops.hpp"

namespace weft {

input::Keys mesh_keys();

struct CaseMesh : Mesh {
  std::vector<std::string> notes;  // For the log, with any warnings.
  std::string partition;           // A line on its imbalance and cut, if there are several ranks.
  std::vector<FaceCount> faces;    // Of each boundary.
  std::vector<Region> regions;
  std::vector<std::string> wetted;  // The surfaces between fluid and solid.
  std::vector<std::string> axes;    // The boundaries that lie on the axis.

  [[nodiscard]] bool has_solids() const { return std::ranges::any_of(regions, &Region::is_solid); }
};

// Collective. Reads or makes the mesh, joins its periodic boundaries, partitions and maps it, names
// its loose faces, finds its regions and validates it. Tells the case's scope the dimension, the
// boundaries and the surfaces. Any mistake is an InputError on all ranks; so, before anything large
// is allocated, is a case that needs more memory than the ranks' machines have.
CaseMesh build_mesh(input::Case& input, const BytesPerNode& bytes_per_node,
                    const Communicator& ranks, ThreadPool& pool = this_thread_alone());

// Lines on its size, its partition, its memory, how its file was taken, and each boundary with the
// name of its condition.
std::vector<std::string> describe_mesh(const CaseMesh& mesh, const BytesPerNode& bytes_per_node,
                                       const std::vector<std::string>& conditions, int ranks);

}  // namespace weft
