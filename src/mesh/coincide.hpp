// Finds the points that are the same but for rounding, on any ranks.
#pragma once

#include <span>
#include <vector>

#include "mesh/geometry.hpp"
#include "ranks/communicator.hpp"

namespace weft {

struct NumberedPoint {
  Point position{};      // Finite.
  double tolerance = 0;  // Two points coincide if they are within the smaller of theirs.
  std::int64_t number = 0;
};

// Collective. For each point, the lowest number of those that it coincides with.
std::vector<std::int64_t> lowest_coinciding(std::span<const NumberedPoint> points,
                                            const Communicator& ranks);

// The rank at which all that lies in a point's cubic cell meets.
int home_of_cell(const Point& point, double cell_size, const Communicator& ranks);
// The distinct homes of a box that is no larger than a cell.
std::vector<int> homes_of_cells(const geometry::Bounds& box, double cell_size,
                                const Communicator& ranks);

}  // namespace weft
