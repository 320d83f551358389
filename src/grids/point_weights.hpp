// Shares a source at one point among the points of the grid, and reads a receiver with the same
// weights, so that the two are reciprocal.
//
// The weights have the moments of Dirac's delta up to the grid's accuracy. Along an axis with
// central first differences they also have nothing of the shortest wave, which would travel as a
// false one (Petersson, O'Reilly, Sjögreen & Bydlon 2016).
#pragma once

#include <vector>

#include "grids/variable.hpp"

namespace weft::grids {

// An index that is whole but for rounding becomes so.
double snapped(double index);

// With a function of position and time in place of each delta.
Scalar with_spread_sources(const Scalar& formula, const Grid& grid);

// Weights on a row of points, as polynomials in where among them the source or receiver lies.
class PointStencil {
 public:
  // So many moments are right, and so many vanish at the shortest wave.
  PointStencil(int moments, int smoothness);

  [[nodiscard]] int width() const { return static_cast<int>(basis_.front().size()); }
  // They give this derivative, at `place` spacings from the first point.
  [[nodiscard]] std::vector<Scalar> weights(const Scalar& place, int derivative) const;

 private:
  std::vector<std::vector<double>> basis_;  // For each power.
};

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
  [[nodiscard]] Window at(double index) const;

 private:
  Axis line_;
  int nodes_;                           // Of plain interpolation.
  std::vector<PointStencil> stencils_;  // If they must be smooth.
};

}  // namespace weft::grids
