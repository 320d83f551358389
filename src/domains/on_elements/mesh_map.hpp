// Moves a mesh's nodes by the user's expression, and finds how its periodic sides then lie.
#pragma once

#include <functional>

#include "input/value.hpp"
#include "mesh/mesh.hpp"
#include "ranks/communicator.hpp"
#include "runtime/loops.hpp"

namespace weft {

// Both take the case's [mesh]. Without a map, this leaves a point where it is.
std::function<Point(const Point&)> read_map(const input::Value& table, int dimension);

// Collective. A map that inverts an element, and periodic faces that are not moved or turned copies
// of each other, are InputErrors on all ranks.
void apply_map(Mesh& mesh, const input::Value& table, const Communicator& ranks,
               ThreadPool& pool = this_thread_alone());

}  // namespace weft
