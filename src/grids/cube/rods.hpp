// Which rank holds which part of a cube: a grid of ranks along y and z, each with a rod along x.
#pragma once

#include "exchange/route.hpp"
#include "grids/cube/cube.kernel.hpp"

namespace weft::grids {

// Ranks are numbered along y and then z. Any beyond the grid hold nothing. The modes are cut along
// x where a field is cut along y, and along y where it is cut along z.
struct Rods {
  int side = 0;
  int along_y = 1;  // With 1, the rods are slabs.
  int along_z = 1;

  [[nodiscard]] int count() const { return along_y * along_z; }
  // Along y, which is axis 1, or along z.
  [[nodiscard]] Blocks parts(int axis) const { return {side, axis == 1 ? along_y : along_z}; }
  [[nodiscard]] int part_of(int rank, int axis) const {
    return axis == 1 ? rank % along_y : rank / along_y;
  }
  // The rank that has this part along the axis, and the given rank's along the other.
  [[nodiscard]] int beside(int rank, int axis, int part) const {
    return rank + (part - part_of(rank, axis)) * (axis == 1 ? 1 : along_y);
  }
  // The one that holds a row of cells.
  [[nodiscard]] int rank_of(int y, int z) const {
    return parts(1).rank_of(y) + along_y * parts(2).rank_of(z);
  }

  // Those of rank 0 are the largest.
  [[nodiscard]] kernel::Rod rod_of(int rank) const;
  [[nodiscard]] kernel::ModeRod modes_of(int rank) const;

  // The values of a field's plane, with the ghosts.
  [[nodiscard]] Index plane() const { return kernel::cube_plane(side, along_y); }
  [[nodiscard]] Index mode_pitch() const { return kernel::mode_pitch(side, along_y); }
  // The complex numbers that a rank's modes take at any stage of their transform.
  [[nodiscard]] Index room_for_modes(int rank) const;
};

// The grid that leaves the busiest rank least to do. If `along_y` is not 0, there are so many ranks
// along y, or as many as the ranks and the side allow.
Rods choose_rods(int side, int ranks, int along_y = 0);

}  // namespace weft::grids
