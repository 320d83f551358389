// Divides some consecutive passes over a block into parts that can run far apart in time, each
// while its points are in the cache. It is geometry alone.
//
// A *frame* along the faces that have halos goes pass by pass, since halos are exchanged in
// between. It narrows with each pass, and so needs nothing from the rest. Along each axis, the rest
// is *trapezoids*, which narrow too and so are independent, and the *wedges* between them. A
// *piece* is a trapezoid or a wedge along each axis, and goes after those with fewer wedges. Within
// it, *tiles* lean backwards from pass to pass, and run in order as a wavefront.
#pragma once

#include <span>
#include <vector>

#include "grids/blocks/block.hpp"

namespace weft::grids {

// One box for each pass. Some may be empty.
using Boxes = std::vector<Box>;

struct Piece {
  Boxes boxes;
  int wedges = 0;
  // Along each axis, for each cut between tiles, where it is in each pass.
  std::array<std::vector<std::vector<int>>, 3> cuts;

  [[nodiscard]] int tiles() const;
  // It may be empty. Tiles are numbered with the last axis varying fastest.
  [[nodiscard]] Box box_of(int tile, int pass) const;
  // About the points that a tile reads and the one before it did not.
  [[nodiscard]] Box new_in(int tile, const Triple& reach) const;
};

// A point depends on the pass before as far as either of the two reaches: it reads that one's
// results, and may overwrite what that one reads.
struct TilingRequest {
  std::vector<Triple> reach;  // Of each pass's differences.
  Triple halo{};              // The widest that any pass fills, along each axis.
  Triple tile{};              // Zero for an axis that is not cut.
  int threads = 1;
  int trapezoids = 1;  // With none, the frame is everything.
};

struct Tiling {
  std::vector<Boxes> frame;  // For each pass, boxes that can run side by side.
  std::vector<Piece> pieces;
};

Tiling make_tiling(const Block& block, const TilingRequest& request);

}  // namespace weft::grids
