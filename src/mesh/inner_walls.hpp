// Tells apart the copies of a vertex, edge or face that lie on different sides of an inner wall.
#pragma once

#include <cstdint>
#include <vector>

#include "mesh/mesh.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// Collective. Whether any boundary has the mesh on both sides.
bool has_inner_walls(const Mesh& mesh, const Communicator& ranks);

// Collective. A name for each vertex, edge and face of each element, in the order of the nodes of
// an element of order 2. Two elements have the same name for one if a way leads around it from one
// to the other that crosses no boundary, as it does around the free edge of a plate.
std::vector<std::int64_t> name_joined_parts(const Mesh& mesh, const Communicator& ranks);

// The mesh's points, with those on an inner wall moved a little to their own side of it.
std::vector<Point> points_beside_walls(const Mesh& mesh);

}  // namespace weft
