// A uniform Cartesian grid in one to three dimensions, and the accuracy of differences on it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "grids/blocks/grid.kernel.hpp"

namespace weft::grids {

using Triple = std::array<int, 3>;
using Box = kernel::GridBox;

inline Triple larger(const Triple& a, const Triple& b) {
  return {std::max(a[0], b[0]), std::max(a[1], b[1]), std::max(a[2], b[2])};
}

// An axis that the grid lacks has one point, at zero.
struct Axis {
  double min = 0;
  double spacing = 1;
  int points = 1;
  bool periodic = false;
  // Whether the equations take central first differences along it, which are blind to the shortest
  // wave.
  bool has_first_differences = false;
  bool is_radius = false;  // It ends on an axis of symmetry.

  [[nodiscard]] double position(int index) const { return min + index * spacing; }
};

// Faces are numbered 2 × axis for the low side, and one more for the high.
inline constexpr int faces = 6;

struct Grid {
  int dimension = 1;
  std::array<Axis, 3> axes;
  int accuracy = 2;
  bool has_point_sources = false;  // In its equations.

  [[nodiscard]] std::int64_t points() const {
    return std::int64_t{axes[0].points} * axes[1].points * axes[2].points;
  }
  [[nodiscard]] bool is_bounded(int axis) const { return axis < dimension && !axes[axis].periodic; }

  // How far central and upwind differences reach. Between boundaries, first differences of fourth
  // order cannot be both that accurate and stable (Linders, Lundquist & Nordström 2018). The
  // volumes next to the centre of a ball are too small for the error of their second differences.
  [[nodiscard]] int radius(int axis) const {
    const bool needs_more = axes[axis].has_first_differences || axes[axis].is_radius;
    return accuracy == 4 && is_bounded(axis) && needs_more ? 3 : accuracy / 2;
  }
  [[nodiscard]] int limited_radius() const { return accuracy == 2 ? 2 : 3; }
  [[nodiscard]] int longest_reach() const { return std::max(accuracy / 2, limited_radius()); }
  // So many points next to a boundary depend on each other, and must be on one rank.
  [[nodiscard]] int edge_width() const { return accuracy == 2 ? 3 : 6; }
  // A CPU computes so many rows together, along the last axis.
  [[nodiscard]] int column() const {
    return dimension == 1 ? 1 : (accuracy <= (dimension == 2 ? 2 : 4) ? 2 : 4);
  }
  // Along an axis with boundaries. A periodic one may have any number.
  [[nodiscard]] int fewest_points() const { return accuracy == 2 ? 4 : std::max(6, accuracy); }
};

}  // namespace weft::grids
