// Lays out the elements that a case's [mesh] table describes.
#pragma once

#include <functional>

#include "formats/meshes/mesh_file.hpp"
#include "input/case.hpp"
#include "ranks/communicator.hpp"
#include "runtime/loops.hpp"

namespace weft {

// A solver's estimate of all the memory that it needs for each node of each element.
using BytesPerNode = std::function<double(int dimension, int order)>;

// Collective. Reads or makes the mesh, refines and extrudes it, joins its periodic boundaries and
// finds its surfaces. It is neither partitioned nor mapped. Tells the case's scope the dimension.
FileMesh lay_out_mesh(input::Case& input, const BytesPerNode& bytes_per_node,
                      const Communicator& ranks, ThreadPool& pool = this_thread_alone());

// Collective. Refuses `key` if the mesh needs more memory than the ranks' machines have.
void require_room(const input::Value& key, const Mesh& mesh, const BytesPerNode& bytes_per_node,
                  const Communicator& ranks);

}  // namespace weft
