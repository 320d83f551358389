// Keeps a mesh's partitions in the cache, so that each is made only once.
#pragma once

#include <string>
#include <vector>

#include "mesh/mesh.hpp"
#include "ranks/communicator.hpp"

namespace weft {

struct CachedPartition {
  std::vector<int> part_of;  // Each of this rank's elements.
  std::string description;   // A line on its origin, imbalance and cut.
  std::string failure;       // Why it could not be kept, if so.
};

// Collective. The mesh is as it was read or laid out, with its periodic faces joined. An entry that
// is stale or damaged is replaced.
CachedPartition find_partition(const Mesh& mesh, int parts, const Communicator& ranks);

}  // namespace weft
