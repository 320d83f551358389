// Weights on a row of points that have the moments of Dirac's delta and, if asked, nothing of the
// shortest waves (Petersson, O'Reilly, Sjögreen & Bydlon 2016).
#pragma once

#include <optional>
#include <vector>

#include "grids/blocks/variable.hpp"

namespace weft::grids {

struct PointAccuracy {
  int moments = 1;     // So many are right,
  int smoothness = 0;  // and so many vanish at the shortest wave.

  [[nodiscard]] int width() const { return moments + smoothness; }
  auto operator<=>(const PointAccuracy&) const = default;
};

// The weights are polynomials in where among the points the source or receiver lies.
class PointStencil {
 public:
  // Next to a boundary the shortest waves have a shape of their own, so the row's first point
  // should be given if it is known.
  PointStencil(PointAccuracy accuracy, const Grid& grid, int axis, std::optional<int> first);

  // They give this derivative, at `place` spacings from the first point.
  [[nodiscard]] std::vector<Scalar> weights(const Scalar& place, int derivative) const;

 private:
  std::vector<std::vector<double>> basis_;  // For each power.
};

}  // namespace weft::grids
