// Shares a source at one point among the points of the grid, and reads a receiver with the same
// weights, so that the two are reciprocal.
//
// The weights are as accurate as the differences. Along an axis with central first differences they
// are also smooth, for the shortest waves would travel there as false ones.
#pragma once

#include <map>
#include <vector>

#include "grids/stencils/point_stencil.hpp"

namespace weft::grids {

// An index that is whole but for rounding becomes so.
double snapped(double index);

// With a function of position and time in place of each delta. A source on a face goes to the
// boundary point, where it is a flux through the face, unless the equation is `pinned` there: it or
// one that drives it is overwritten by a value.
Scalar with_spread_sources(const Scalar& formula, const Grid& grid,
                           const std::array<bool, faces>& pinned = {});

// Along one axis.
class Receivers {
 public:
  struct Window {
    int first = 0;  // On a periodic axis it may lie beyond the ends.
    std::vector<double> weights;
  };

  Receivers(const Grid& grid, int axis);

  [[nodiscard]] int widest() const;
  // At so many spacings from the first point.
  [[nodiscard]] Window at(double index);

 private:
  const Grid& grid_;
  int axis_;
  bool is_smooth_;
  std::map<std::pair<PointAccuracy, int>, PointStencil> stencils_;  // With their first points.
};

}  // namespace weft::grids
