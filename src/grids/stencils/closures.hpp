// The differences that take the place of central ones next to a boundary.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "grids/blocks/grid.hpp"

namespace weft::grids {

enum class Purpose : std::uint8_t {
  stepping,   // Waves must not grow as they reflect, which costs a first derivative one order.
  measuring,  // The order is min(accuracy, 4) at every point.
};

// For the low side and a spacing of 1: a row for each point, with a weight for each of the first
// points.
using Rows = std::vector<std::vector<double>>;

// By kernel::ClosureKind, for an axis with boundaries.
std::array<Rows, kernel::closure_kinds> closures_of(const Grid& grid, int axis, Purpose purpose);

// In spacings, the length that each of the first points of such an axis stands for in an integral.
std::vector<double> edge_weights(const Grid& grid, int axis);

// The weights of the points 0 to count - 1 that give a derivative, or the value itself, at `at`.
std::vector<double> difference_weights(int derivative, int count, double at);

}  // namespace weft::grids
