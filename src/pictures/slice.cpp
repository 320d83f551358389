#include "pictures/slice.hpp"

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

// A thinner strip would show nothing, so it is stretched.
constexpr int fewest_pixels = 48;

double length_of(const Interval& interval) { return interval[1] - interval[0]; }

View::Plane usual_plane(const geometry::Bounds& domain, const View& view) {
  const bool has_free_axis = std::ranges::count(view.window, std::optional<Interval>()) > 0;
  View::Plane plane{};
  double thinnest = geometry::infinity;
  for (const int axis : {2, 1, 0}) {
    const Interval part = view.part_of(domain, axis);
    if ((has_free_axis && view.window[axis]) || length_of(part) >= 0.99 * thinnest) continue;
    thinnest = length_of(part);
    plane = {axis, (part[0] + part[1]) / 2};
  }
  return plane;
}

}  // namespace

Interval View::part_of(const geometry::Bounds& domain, int axis) const {
  const Interval whole{domain.min[axis], domain.max[axis]};
  const auto [low, high] = window[axis].value_or(whole);
  return {std::max(low, whole[0]), std::min(high, whole[1])};
}

Slice::Slice(const geometry::Bounds& domain, int dimension, const View& view) {
  if (dimension == 3) {
    const View::Plane plane = view.plane.value_or(usual_plane(domain, view));
    normal = plane.normal;
    level = std::clamp(plane.level, domain.min[normal], domain.max[normal]);
  }
  across = view.part_of(domain, rightwards());
  up = view.part_of(domain, upwards());
}

double Slice::fit(int most_width, int most_height) {
  const double scale = std::min(most_width / length_of(across), most_height / length_of(up));
  width = std::max(static_cast<int>(std::lround(scale * length_of(across))), fewest_pixels);
  height = std::max(static_cast<int>(std::lround(scale * length_of(up))), fewest_pixels);
  return scale;
}

void Slice::trace_edge(std::array<double, 2> from, std::array<double, 2> to) {
  constexpr double reach = 1.1;  // Where the line has faded out.
  const auto pixels = [&](int axis, double count) {
    const auto [least, most] = std::minmax(from[axis], to[axis]);
    return std::pair(static_cast<int>(std::clamp(least - reach, 0.0, count)),
                     static_cast<int>(std::clamp(most + reach + 1, 0.0, count)));
  };
  const auto [first_x, end_x] = pixels(0, width);
  const auto [first_y, end_y] = pixels(1, height);
  const double dx = to[0] - from[0];
  const double dy = to[1] - from[1];
  for (int row = first_y; row < end_y; ++row) {
    for (int column = first_x; column < end_x; ++column) {
      const double x = column + 0.5 - from[0];
      const double y = row + 0.5 - from[1];
      const double along = std::clamp((x * dx + y * dy) / (dx * dx + dy * dy + 1e-12), 0.0, 1.0);
      double& cover = edges[row * width + column];
      cover = std::clamp(reach - std::hypot(x - along * dx, y - along * dy), cover, 1.0);
    }
  }
}

}  // namespace weft
