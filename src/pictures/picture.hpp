// Draws a scalar on a mesh or a slice as a PNG with axes and a colour bar.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "pictures/axes.hpp"
#include "pictures/slice.hpp"
#include "mesh/mesh.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// In pixels, without the margins.
inline constexpr int widest_picture = 1420;
inline constexpr int tallest_picture = 880;

// Where a picture goes, and what it says.
struct Shot {
  std::filesystem::path path;
  double time = 0;
  ValueRange* range = nullptr;  // Of the series that it belongs to, if any. The root's is widened.
};

// Collective. `values` has one entry for each of Mesh::points. A 2D mesh is drawn whole, and a 3D
// one as a slice through its middle, across its thinnest extent. The colours diverge about zero if
// the values take both signs, and their limits ignore the most extreme pixels.
void write_picture(const Shot& shot, const Mesh& mesh, std::span<const double> values,
                   const std::string& name, const Communicator& ranks);
// Collective. Only the root's slice counts. `dimension` is that of what it was taken from.
void write_picture(const Shot& shot, const Slice& slice, int dimension, const std::string& name,
                   const Communicator& ranks);

}  // namespace weft
