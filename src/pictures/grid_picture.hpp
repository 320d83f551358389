// Draws a snapshot of a grid as a PNG.
#pragma once

#include "formats/grid_values.hpp"
#include "pictures/picture.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// A periodic axis ends where its first point comes again.
geometry::Bounds bounds_of(const grids::Grid& grid);

// Collective. In 1D it plots the first six fields. Otherwise it colours the first one, or its
// magnitude; in 3D on the layer of points that is nearest to the slice.
void write_picture(const Shot& shot, const GridSnapshot& snapshot, const Communicator& ranks);

}  // namespace weft
