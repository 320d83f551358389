// Samples a scalar on a mesh at the pixels of a plane.
#pragma once

#include <span>

#include "mesh/mesh.hpp"
#include "pictures/slice.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// Collective. `values` has one entry for each of Mesh::points.
Slice sample_slice(const Mesh& mesh, std::span<const double> values, const View& view,
                   int most_width, int most_height, const Communicator& ranks);

}  // namespace weft
