#include "pictures/grid_picture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "pictures/chart.hpp"

namespace weft {
namespace {

constexpr std::size_t most_curves = 6;
constexpr int most_places = 2400;
constexpr double infinity = Slice::not_finite;
// Closer lines of a grid would hide the field.
constexpr double least_pixels_between_lines = 4;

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

// The points that span an interval of an axis. A periodic one's last may be its first again.
struct Stretch {
  grids::Axis axis;
  Interval ends;
  int first = static_cast<int>(std::floor(index_at(ends[0]) + 1e-9));
  int last = std::max(static_cast<int>(std::ceil(index_at(ends[1]) - 1e-9)), first + 1);

  [[nodiscard]] double index_at(double x) const { return (x - axis.min) / axis.spacing; }
  [[nodiscard]] int count() const { return last - first + 1; }
  // The positions of those within the interval, unless so many pixels cannot part them.
  [[nodiscard]] std::vector<double> lines(int pixels) const {
    std::vector<double> positions;
    if (pixels * axis.spacing < least_pixels_between_lines * (ends[1] - ends[0])) return positions;
    for (int i = first; i <= last; ++i) {
      if (axis.position(i) >= ends[0] && axis.position(i) <= ends[1])
        positions.push_back(axis.position(i));
    }
    return positions;
  }
};

// At evenly spaced places, the least and the greatest of the values that each stands for.
Curve curve_of(const GridField& field, const GridSnapshot& snapshot, const Stretch& stretch,
               const Communicator& ranks) {
  const int places = std::min(stretch.count(), most_places);
  std::vector least(places, infinity);
  std::vector greatest(places, -infinity);
  for (const grids::Box& box : snapshot.boxes) {
    for (Index next = box.low[0]; const double value : magnitudes(field, box)) {
      for (Index point = next++; point <= stretch.last; point += stretch.axis.points) {
        if (point < stretch.first) continue;
        const Index place = (point - stretch.first) * places / stretch.count();
        least[place] = std::min(least[place], value);
        greatest[place] = std::max(greatest[place], value);
      }
    }
  }
  ranks.reduce(least, Combine::min);
  ranks.reduce(greatest, Combine::max);

  Curve curve;
  const double step = stretch.axis.spacing * (stretch.count() - 1) / (places - 1);
  for (int place = 0; place < places; ++place) {
    // The outermost two may lie beyond the window, and then move in along the curve.
    const double own_x = stretch.axis.position(stretch.first) + place * step;
    const double x = std::clamp(own_x, stretch.ends[0], stretch.ends[1]);
    const double moved = std::abs(x - own_x) / step;
    const int inner = place == 0 ? 1 : place - 1;
    for (const std::vector<double>* y : {&least, &greatest})
      curve.push_back({x, moved > 1e-6 ? std::lerp((*y)[place], (*y)[inner], moved) : (*y)[place]});
  }
  return curve;
}

// The points along one side of a picture that its pixels are taken from: all, or one for each.
struct PictureSide {
  Stretch stretch;
  int pixels;
  int count = std::min(stretch.count(), pixels);
  double step = (stretch.count() - 1.0) / (count - 1);

  [[nodiscard]] int point(int i) const {
    return (stretch.first + static_cast<int>(std::lround(i * step))) % stretch.axis.points;
  }
  // For each pixel, its place among those points.
  [[nodiscard]] std::vector<double> places() const {
    std::vector<double> all(pixels);
    for (int pixel = 0; pixel < pixels; ++pixel) {
      const double x = std::lerp(stretch.ends[0], stretch.ends[1], (pixel + 0.5) / pixels);
      all[pixel] = std::clamp((stretch.index_at(x) - stretch.first) / step, 0.0, count - 1 - 1e-9);
    }
    return all;
  }
};

// Linearly, from value(i) at whole places.
double interpolate(double place, const auto& value) {
  const auto before = static_cast<int>(place);
  return (1 - (place - before)) * value(before) + (place - before) * value(before + 1);
}

// Row by row upwards.
std::vector<double> sample_layer(const GridSnapshot& snapshot, const Slice& slice, int layer,
                                 const PictureSide& across, const PictureSide& up) {
  std::vector<double> samples(across.count * up.count);
  for (grids::Box box : snapshot.boxes) {
    const auto within = [&](int axis, int point) {
      return point >= box.low[axis] && point < box.high[axis];
    };
    if (!within(slice.normal, layer)) continue;
    box.low[slice.normal] = layer;
    box.high[slice.normal] = layer + 1;
    const std::vector<double> values = magnitudes(snapshot.fields.front(), box);
    for (int j = 0; j < up.count; ++j) {
      if (!within(slice.upwards(), up.point(j))) continue;
      const int row = (up.point(j) - box.low[slice.upwards()]) * box.size(slice.rightwards());
      for (int i = 0; i < across.count; ++i) {
        if (const int point = across.point(i); within(slice.rightwards(), point))
          samples[j * across.count + i] = values[row + point - box.low[slice.rightwards()]];
      }
    }
  }
  return samples;
}

Slice slice_of(const GridSnapshot& snapshot, const View& view, const Communicator& ranks) {
  const grids::Grid& grid = snapshot.grid;
  Slice slice(bounds_of(grid), grid.dimension, view);
  const grids::Axis& normal = grid.axes[slice.normal];
  const auto layer = static_cast<int>((slice.level - normal.min) / normal.spacing + 0.5 + 1e-6);
  slice.level = normal.position(layer);

  const Stretch columns{grid.axes[slice.rightwards()], slice.across};
  const Stretch rows{grid.axes[slice.upwards()], slice.up};
  slice.fit(std::clamp(columns.count(), widest_picture * 2 / 3, widest_picture),
            std::clamp(rows.count(), tallest_picture * 2 / 3, tallest_picture));
  const PictureSide across{columns, slice.width};
  const PictureSide up{rows, slice.height};
  std::vector<double> samples = sample_layer(snapshot, slice, layer % normal.points, across, up);
  ranks.reduce(samples, Combine::sum);
  if (!ranks.is_root()) return slice;

  slice.values.reserve(slice.width * slice.height);
  const std::vector<double> xs = across.places();
  const std::vector<double> ys = up.places();
  for (const double y : ys | std::views::reverse) {
    for (const double x : xs) {
      slice.values.push_back(interpolate(y, [&](int j) {
        return interpolate(x, [&](int i) { return samples[j * across.count + i]; });
      }));
    }
  }
  if (!view.has_mesh) return slice;
  slice.edges.resize(slice.values.size());
  for (const double x : columns.lines(slice.width))
    slice.trace_edge({slice.column_at(x), 0}, {slice.column_at(x), 1.0 * slice.height});
  for (const double y : rows.lines(slice.height))
    slice.trace_edge({0, slice.row_at(y)}, {1.0 * slice.width, slice.row_at(y)});
  return slice;
}

}  // namespace

geometry::Bounds bounds_of(const grids::Grid& grid) {
  geometry::Bounds bounds{{}, {}};
  for (int a = 0; a < grid.dimension; ++a) {
    const grids::Axis& axis = grid.axes[a];
    bounds.min[a] = axis.min;
    bounds.max[a] = axis.position(axis.periodic ? axis.points : axis.points - 1);
  }
  return bounds;
}

void write_picture(const Shot& shot, const GridSnapshot& snapshot, const Communicator& ranks) {
  const grids::Grid& grid = snapshot.grid;
  if (grid.dimension > 1) {
    const GridField& field = snapshot.fields.front();
    write_picture(shot, slice_of(snapshot, shot.view, ranks), grid.dimension,
                  field.components.size() > 1 ? "|" + field.name + "|" : field.name, ranks);
    return;
  }
  const Stretch stretch{grid.axes[0], shot.view.part_of(bounds_of(grid), 0)};
  Chart chart{.caption = fmt::format("t = {:g}", shot.time), .x_label = "x"};
  if (shot.view.has_mesh) chart.mesh = stretch.lines(widest_picture);
  for (const GridField& field : snapshot.fields) {
    if (chart.panels.size() < most_curves)
      chart.panels.push_back({field.name, {curve_of(field, snapshot, stretch, ranks)}});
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
