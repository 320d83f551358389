// One rank's part of a grid, and how an array of values on it is laid out.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "grids/blocks/grid.hpp"
#include "ranks/communicator.hpp"
#include "runtime/buffer.hpp"

namespace weft::grids {

using Array = Buffer<double>;

// The ranks form a lattice, with x varying fastest. Any beyond it hold nothing.
struct Decomposition {
  // Along each axis, the first point of each part, and then the number of points.
  std::array<std::vector<int>, 3> cuts;

  [[nodiscard]] int parts(int axis) const { return static_cast<int>(cuts[axis].size()) - 1; }
  // In the grid's own indices.
  [[nodiscard]] Box box_of(int rank) const;
};

// A part at a boundary needs Grid::edge_width points, and any other one point.
int most_parts(const Grid& grid, int axis);
// With the given parts along each axis, none above `most_parts`.
Decomposition decompose(const Grid& grid, Triple parts);
// On as many of the ranks as the grid has room for, with little to exchange.
Decomposition decompose(const Grid& grid, int ranks);

// Indices count from the block's first point. Along an axis with halos, an array has room for
// Grid::longest_reach of them on each side; corners hold nothing.
class Block {
 public:
  Block(const Grid& grid, Decomposition decomposition, int rank);

  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] const Decomposition& decomposition() const { return decomposition_; }
  // Where it starts in the grid.
  [[nodiscard]] const Triple& first() const { return first_; }
  [[nodiscard]] const Box& box() const { return box_; }
  [[nodiscard]] int size(int axis) const { return box_.high[axis]; }

  // Of the points in a box, with x varying fastest.
  [[nodiscard]] std::vector<std::array<double, 3>> positions(const Box& box) const;

  // These two are the same on all ranks.
  [[nodiscard]] bool is_split(int axis) const { return decomposition_.parts(axis) > 1; }
  [[nodiscard]] bool has_halos(int axis) const {
    return is_split(axis) || grid_.axes[axis].periodic;
  }
  // Whether this face of the block lies on a boundary of the grid.
  [[nodiscard]] bool is_boundary(int face) const;

  // Strides are those of the largest block, so that all ranks can share their kernels.
  [[nodiscard]] Index stride(int axis) const { return strides_[axis]; }
  [[nodiscard]] Index place(int i, int j, int k) const {
    return origin_ + i + j * strides_[1] + k * strides_[2];
  }
  // Of an array. Two cache lines before the first halo and after the last may be read.
  [[nodiscard]] Index length() const { return length_; }

  // The values in a box, with x varying fastest.
  void download(const Array& array, const Box& box, std::span<double> values) const;
  void upload(Array& array, const Box& box, std::span<const double> values) const;
  // Boxes that cover the block, each small enough to pass through the host's memory unnoticed.
  [[nodiscard]] std::vector<Box> slabs() const;

 private:
  Grid grid_;
  Decomposition decomposition_;
  Triple first_{};
  Box box_{};
  std::array<Index, 3> strides_{};
  Index origin_ = 0;
  Index length_ = 0;
};

}  // namespace weft::grids
