// Points meet at the home rank of their cubic cell, where they are sorted along a skew line. Cells
// are as large as the coarsest part of a mesh needs, and the line keeps the finest part quick.
#include "mesh/coincide.hpp"

#include <bit>

#include "mesh/entities.hpp"
#include "mesh/geometry.hpp"

namespace weft {
namespace {

using namespace geometry;

// Its length is below 1, and no lattice of points lies across it.
double along_skew_line(const Point& point) { return dot(point, {0.4142135, 0.5772156, 0.6931471}); }

// Of two at exactly the same position.
NumberedPoint merged(const NumberedPoint& a, const NumberedPoint& b) {
  return {a.position, std::min(a.tolerance, b.tolerance), std::min(a.number, b.number)};
}

}  // namespace

int home_of_cell(const Point& point, double cell_size, const Communicator& ranks) {
  if (ranks.size() == 1) return 0;
  Corners cell{};
  for (int axis = 0; axis < 3; ++axis) {
    cell[axis] = std::llround(std::clamp(point[axis] / cell_size, -1e18, 1e18));
  }
  return static_cast<int>(hash(cell) % ranks.size());
}

std::vector<int> homes_of_cells(const Bounds& box, double cell_size, const Communicator& ranks) {
  std::vector<int> homes;
  for (int corner = 0; corner < 8; ++corner) {
    const auto end = [&](int axis) {
      return ((corner >> axis & 1) == 0 ? box.min : box.max)[axis];
    };
    const int home = home_of_cell({end(0), end(1), end(2)}, cell_size, ranks);
    if (std::ranges::count(homes, home) == 0) homes.push_back(home);
  }
  return homes;
}

std::vector<std::int64_t> lowest_coinciding(std::span<const NumberedPoint> points,
                                            const Communicator& ranks) {
  Tally<NumberedPoint> positions(merged);
  std::vector<std::int64_t> numbers;  // At first, each point's place among the distinct ones.
  for (const NumberedPoint& point : points) {
    const auto bits = std::bit_cast<std::array<std::int64_t, 3>>(point.position);
    numbers.push_back(positions.add({bits[0], bits[1], bits[2]}, point));
  }
  const std::vector<NumberedPoint>& distinct = positions.values;
  double cell_size = std::numeric_limits<double>::min();
  for (const NumberedPoint& point : distinct) cell_size = std::max(cell_size, 32 * point.tolerance);
  cell_size = ranks.max(cell_size);

  std::vector<NumberedPoint> offers;
  std::vector<int> offer_homes;
  std::vector<int> homes;
  for (const NumberedPoint& point : distinct) {
    homes.push_back(home_of_cell(point.position, cell_size, ranks));
    const Point reach = point.tolerance * Point{1, 1, 1};
    const Bounds near{point.position - reach, point.position + reach};
    for (const int home : homes_of_cells(near, cell_size, ranks)) {
      offers.push_back(point);
      offer_homes.push_back(home);
    }
  }
  const auto key = [](const NumberedPoint& point) { return along_skew_line(point.position); };
  std::vector<NumberedPoint> offered = route(offers, offer_homes, ranks);
  std::ranges::sort(offered, {}, key);

  const Route way(homes, ranks);
  std::vector<std::int64_t> answers;
  for (const NumberedPoint& asked : way.send(distinct)) {
    std::int64_t& lowest = answers.emplace_back(asked.number);
    for (auto offer = std::ranges::lower_bound(offered, key(asked) - asked.tolerance, {}, key);
         offer != offered.end() && key(*offer) <= key(asked) + asked.tolerance; ++offer) {
      if (length(offer->position - asked.position) <= std::min(offer->tolerance, asked.tolerance))
        lowest = std::min(lowest, offer->number);
    }
  }
  answers = way.reply(answers);
  for (std::int64_t& number : numbers) number = answers[number];
  return numbers;
}

}  // namespace weft
