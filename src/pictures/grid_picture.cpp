#include "pictures/grid_picture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "pictures/chart.hpp"

namespace weft {
namespace {

constexpr std::size_t most_curves = 6;
constexpr int most_places = 2400;
constexpr double infinity = Slice::not_finite;
// A thinner strip would show nothing, so it is stretched.
constexpr int fewest_pixels = 48;

double extent_of(const grids::Axis& axis) { return axis.spacing * std::max(axis.points - 1, 1); }

// Where the field has one component, that itself. Whatever is not finite becomes infinity.
std::vector<double> magnitudes(const GridField& field, const grids::Box& box) {
  std::vector<double> result(box.count());
  field.components.front()(box, result);
  std::vector<double> next;
  for (const BoxValues& component : std::span(field.components).subspan(1)) {
    next.resize(result.size());
    component(box, next);
    std::ranges::transform(result, next, result.begin(),
                           [](double a, double b) { return std::hypot(a, b); });
  }
  std::ranges::replace_if(result, [](double value) { return !std::isfinite(value); }, infinity);
  return result;
}

// At evenly spaced places, the least and the greatest of the values that each stands for.
Curve curve_of(const GridField& field, const GridSnapshot& snapshot, const Communicator& ranks) {
  const grids::Axis& axis = snapshot.grid.axes[0];
  const int places = std::min(axis.points, most_places);
  std::vector least(places, infinity);
  std::vector greatest(places, -infinity);
  for (const grids::Box& box : snapshot.boxes) {
    for (Index point = box.low[0]; const double value : magnitudes(field, box)) {
      const Index place = point++ * places / axis.points;
      least[place] = std::min(least[place], value);
      greatest[place] = std::max(greatest[place], value);
    }
  }
  ranks.reduce(least, Combine::min);
  ranks.reduce(greatest, Combine::max);
  Curve curve;
  for (int place = 0; place < places; ++place) {
    const double x = axis.min + extent_of(axis) * place / std::max(places - 1, 1);
    curve.insert(curve.end(), {{x, least[place]}, {x, greatest[place]}});
  }
  return curve;
}

// The points along one side of a picture that its pixels are taken from: all, or one for each.
struct PictureSide {
  int axis;
  int pixels;
  std::vector<int> points;

  PictureSide(const grids::Grid& grid, int along, double scale)
      : axis(along),
        pixels(std::max(static_cast<int>(scale * extent_of(grid.axes[axis])), fewest_pixels)),
        points(std::min(grid.axes[axis].points, pixels)) {
    const double step = (grid.axes[axis].points - 1.0) / std::max(count() - 1, 1);
    for (int i = 0; i < count(); ++i) points[i] = static_cast<int>(std::lround(i * step));
  }

  [[nodiscard]] int count() const { return static_cast<int>(points.size()); }
  [[nodiscard]] int first_from(int point) const {
    return static_cast<int>(std::ranges::lower_bound(points, point) - points.begin());
  }
  // Linearly, from value(i) for each of the points.
  [[nodiscard]] double interpolate(int pixel, const auto& value) const {
    const double at = (pixel + 0.5) / pixels * (count() - 1);
    const auto before = static_cast<int>(at);
    return (1 - (at - before)) * value(before) +
           (at - before) * value(std::min(before + 1, count() - 1));
  }
};

Slice slice_of(const GridField& field, const GridSnapshot& snapshot, const Communicator& ranks) {
  const grids::Grid& grid = snapshot.grid;
  int normal = 2;
  for (int axis = 1; axis >= 0 && grid.dimension == 3; --axis) {
    if (extent_of(grid.axes[axis]) < 0.99 * extent_of(grid.axes[normal])) normal = axis;
  }
  const int layer = grid.axes[normal].points / 2;
  const int rightwards = normal == 0 ? 1 : 0;
  const int upwards = normal == 2 ? 1 : 2;
  const auto scale_along = [&](int axis, int most) {
    return std::clamp(grid.axes[axis].points, most * 2 / 3, most) / extent_of(grid.axes[axis]);
  };
  const double scale =
      std::min(scale_along(rightwards, widest_picture), scale_along(upwards, tallest_picture));
  const PictureSide across(grid, rightwards, scale);
  const PictureSide up(grid, upwards, scale);

  std::vector<double> samples(across.points.size() * up.points.size());
  for (grids::Box box : snapshot.boxes) {
    if (layer < box.low[normal] || layer >= box.high[normal]) continue;
    box.low[normal] = layer;
    box.high[normal] = layer + 1;
    const std::vector<double> values = magnitudes(field, box);
    const int first = across.first_from(box.low[across.axis]);
    const int last = across.first_from(box.high[across.axis]);
    for (int j = up.first_from(box.low[up.axis]); j < up.first_from(box.high[up.axis]); ++j) {
      const int row = (up.points[j] - box.low[up.axis]) * box.size(across.axis);
      for (int i = first; i < last; ++i) {
        samples[j * across.count() + i] = values[row + across.points[i] - box.low[across.axis]];
      }
    }
  }
  ranks.reduce(samples, Combine::sum);

  const auto ends = [&](const PictureSide& side) {
    const grids::Axis& axis = grid.axes[side.axis];
    return std::array{axis.min, axis.min + extent_of(axis)};
  };
  Slice slice{normal,  grid.axes[normal].position(layer), across.pixels, up.pixels, ends(across),
              ends(up)};
  for (int y = up.pixels - 1; y >= 0 && ranks.is_root(); --y) {
    for (int x = 0; x < across.pixels; ++x) {
      slice.values.push_back(up.interpolate(y, [&](int j) {
        return across.interpolate(x, [&](int i) { return samples[j * across.count() + i]; });
      }));
    }
  }
  return slice;
}

}  // namespace

void write_picture(const Shot& shot, const GridSnapshot& snapshot, const Communicator& ranks) {
  if (snapshot.grid.dimension > 1) {
    const GridField& field = snapshot.fields.front();
    write_picture(shot, slice_of(field, snapshot, ranks), snapshot.grid.dimension,
                  field.components.size() > 1 ? "|" + field.name + "|" : field.name, ranks);
    return;
  }
  Chart chart{.caption = fmt::format("t = {:g}", shot.time), .x_label = "x"};
  for (const GridField& field : snapshot.fields) {
    if (chart.panels.size() < most_curves)
      chart.panels.push_back({field.name, {curve_of(field, snapshot, ranks)}});
  }
  if (shot.range != nullptr) {
    Panel& panel = chart.panels.front();
    for (const auto& [x, value] : panel.curves.front()) {
      if (std::isfinite(value)) shot.range->include(value);
    }
    panel.range = *shot.range;
  }
  ranks.together([&] {
    if (ranks.is_root()) write_chart(shot.path, chart);
  });
}

}  // namespace weft
