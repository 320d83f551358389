// Gives every distinct node of a mesh one global number.
#pragma once

#include <cstdint>
#include <vector>

#include "mesh/mesh.hpp"
#include "ranks/communicator.hpp"

namespace weft {

struct Numbering {
  std::int64_t total = 0;
  // From 0 to total - 1 without gaps, element by element; periodic images share a number, and the
  // two sides of an inner wall do not, except along its free edge. Ranks deal them out in turn,
  // each to those of its nodes that no lower rank has.
  std::vector<std::int64_t> numbers;
};

// `order` need not be the mesh's: multigrid numbers the same elements at several.
Numbering number_nodes(const Mesh& mesh, int order, const Communicator& ranks);

}  // namespace weft
