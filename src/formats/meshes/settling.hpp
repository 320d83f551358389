// Makes a mesh that has just been read fit for a solver.
#pragma once

#include <functional>

#include "base/errors.hpp"
#include "formats/meshes/mesh_file.hpp"
#include "runtime/loops.hpp"

namespace weft {

// Collective. Settles its boundaries, lets `join` make some of them periodic, repairs the elements
// that its curves tangle, and notes what was done. Returns true if all elements are known to be
// valid. A mesh of quadrilaterals or hexahedra that are all valid keeps its nodes.
bool settle(FileMesh& mesh, const Place& place, const Communicator& ranks,
            const std::function<void()>& join = {}, ThreadPool& pool = this_thread_alone());

}  // namespace weft
