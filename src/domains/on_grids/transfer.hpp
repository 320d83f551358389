// Interpolates values from another grid by cubics, a box at a time.
#pragma once

#include <span>
#include <vector>

#include "formats/grid_values.hpp"

namespace weft {

// To within rounding.
bool same_points(const grids::Axis& a, const grids::Axis& b);
// An axis of the source is taken as periodic if it has the period of the grid's own.
bool covers(std::span<const grids::Axis> source, const grids::Grid& grid);

// Along an axis whose points are the same, values are only copied. Boxes are in their grid's
// indices.
class GridTransfer {
 public:
  // `deliver` will be given each of the `boxes`.
  GridTransfer(std::span<const grids::Axis> source, const grids::Grid& grid,
               std::span<const grids::Box> boxes, BoxValues deliver);

  // Boxes of the source, whose values `take` must be given in this order.
  [[nodiscard]] const std::vector<grids::Box>& needs() const { return needs_; }
  void take(std::span<const double> values);

 private:
  // The source's points from `first` on, which may lie beyond its period, and their weights.
  struct Taps {
    int first = 0;
    std::vector<double> weights;
  };
  struct Piece {
    grids::Box target;
    grids::Triple start;  // Of the source's box, before it was wrapped into the period.
    bool is_last = false;
  };

  [[nodiscard]] Taps taps(int axis, int point) const;
  void add_pieces(const grids::Box& target);

  std::array<grids::Axis, 3> source_;
  grids::Grid grid_;
  BoxValues deliver_;
  std::vector<grids::Box> needs_;
  std::vector<Piece> pieces_;
  std::size_t taken_ = 0;
  std::vector<double> sum_;  // Over the pieces of one target so far.
};

}  // namespace weft
