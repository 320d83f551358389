#include "grids/blocks/faults.hpp"

#include <fmt/format.h>

#include <cmath>
#include <functional>

namespace weft::grids {
namespace {

using Point = std::array<double, 3>;

// Whatever is not finite counts as infinite.
void for_each_magnitude(const Block& block, const Array& array,
                        const std::function<void(const Point&, double)>& visit) {
  for (const Box& slab : block.slabs()) {
    std::vector<double> values(slab.count());
    block.download(array, slab, values);
    for (Index item = 0; const Point& point : block.positions(slab)) {
      const double value = values[item++];
      visit(point, std::isnan(value) ? INFINITY : std::abs(value));
    }
  }
}

}  // namespace

std::string describe_worst_place(const Block& block, const Array& array,
                                 const Communicator& ranks) {
  double worst = 0;
  for_each_magnitude(block, array,
                     [&](const Point&, double magnitude) { worst = std::max(worst, magnitude); });
  worst = ranks.max(worst);

  std::array<double, 4> sums{};
  for_each_magnitude(block, array, [&](const Point& point, double magnitude) {
    for (int axis = 0; axis < 4 && magnitude == worst; ++axis)
      sums[axis] += axis < 3 ? point[axis] : 1;
  });
  ranks.reduce(sums, Combine::sum);

  double distance = INFINITY;
  Point nearest{};
  for_each_magnitude(block, array, [&](const Point& point, double magnitude) {
    const double own = std::hypot(point[0] - sums[0] / sums[3], point[1] - sums[1] / sums[3],
                                  point[2] - sums[2] / sums[3]);
    if (magnitude == worst && own < distance) std::tie(distance, nearest) = std::pair{own, point};
  });
  std::string place =
      fmt::format("({:.4g})", fmt::join(std::span(nearest).first(block.grid().dimension), ", "));
  ranks.broadcast(place, ranks.min(distance == ranks.min(distance) ? ranks.rank() : ranks.size()));
  return place;
}

}  // namespace weft::grids
