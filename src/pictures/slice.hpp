// Samples a scalar on a mesh at the pixels of a plane.
#pragma once

#include <array>
#include <limits>
#include <span>
#include <vector>

#include "mesh/mesh.hpp"
#include "ranks/communicator.hpp"

namespace weft {

struct Slice {
  static constexpr double outside = -std::numeric_limits<double>::infinity();
  static constexpr double not_finite = std::numeric_limits<double>::infinity();

  int normal = 2;  // The axis that the plane cuts, and where.
  double level = 0;
  int width = 0;
  int height = 0;
  std::array<double, 2> across{0, 1};  // The coordinates of its sides.
  std::array<double, 2> up{0, 1};
  std::vector<double> values;  // Row by row from the top; the earlier axis runs rightwards.
};

// Collective. Takes all of a 2D mesh, or cuts a 3D one through the middle of its thinnest extent.
// The slice keeps the mesh's proportions, and is as large as fits the limits.
Slice sample_slice(const Mesh& mesh, std::span<const double> values, int most_width,
                   int most_height, const Communicator& ranks);

}  // namespace weft
