// Measures a mesh's size and shape, and refuses elements on which nothing can be solved.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "mesh/mesh.hpp"
#include "ranks/communicator.hpp"
#include "runtime/loops.hpp"

namespace weft {

struct BoundarySize {
  std::string name;
  std::int64_t faces = 0;
  double area = 0;  // A length in 2D.
};

// Over all ranks, at the nodes and by their own quadrature.
struct MeshQuality {
  std::int64_t elements = 0;
  double volume = 0;             // An area in 2D.
  double smallest_jacobian = 0;  // Of the map from [-1, 1] along each axis.
  // The Jacobian over the lengths of its columns: 1 where the axes meet at right angles.
  double smallest_scaled_jacobian = 0;
  double largest_aspect_ratio = 0;  // An element's longest axis over its shortest.
  double smallest_spacing = 0;      // Between nodes that are neighbours along an axis.
  Point min{};
  Point max{};
  std::vector<BoundarySize> boundaries;  // In the order of boundary_names.
  std::vector<BoundarySize> surfaces;
};

// Collective.
MeshQuality measure_quality(const Mesh& mesh, const Communicator& ranks,
                            ThreadPool& pool = this_thread_alone());

// Collective. Whether validate_elements would pass.
bool are_elements_valid(const Mesh& mesh, const Communicator& ranks,
                        ThreadPool& pool = this_thread_alone());

// Collective. If any element is inverted, tangled, degenerate or not finite, all ranks throw an
// InputError at `place` that names the first and its position. `fix` replaces the usual advice,
// which is for a mesh from a file.
void validate_elements(const Mesh& mesh, const Place& place, const Communicator& ranks,
                       const std::string& fix = {}, ThreadPool& pool = this_thread_alone());

}  // namespace weft
