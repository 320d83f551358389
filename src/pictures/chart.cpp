#include "pictures/chart.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace weft {
namespace {

// In pixels.
constexpr int chart_width = 1600;
constexpr int least_height = 900;
constexpr int chart_header = 64;
constexpr int chart_footer = 44;
constexpr int above_panel = 22;
constexpr int below_panel = 44;
constexpr double curve_pen = 2.1;
constexpr double guide_pen = 1.5;
constexpr double dash = 7;
constexpr Colour shade{241, 241, 244};

// The lightest shades would vanish on the paper.
std::vector<Colour> curve_colours(std::size_t count) {
  if (count < 2) return {Colour{30, 100, 190}};
  const std::vector<Colour> shades = sequential_colours();
  std::vector<Colour> colours(count);
  for (std::size_t i = 0; i < count; ++i)
    colours[i] = shades[shades.size() * 4 / 5 * i / (count - 1)];
  return colours;
}

struct Axes {
  Scale across;
  Scale up;
};

// All panels of a series in time share their x.
std::vector<Axes> axes_of(const Chart& chart) {
  Scale across{chart.has_log_x};
  std::vector<Axes> all;
  for (const Panel& panel : chart.panels) {
    Scale up{chart.has_log_y, panel.range};
    for (const auto* curves : {&panel.curves, &panel.guides}) {
      for (const auto& [x, y] : *curves | std::views::join) {
        across.include(x);
        up.include(y);
      }
    }
    all.push_back({.up = up.widened(0.06)});
  }
  for (Axes& axes : all) axes.across = across.widened(chart.has_log_x ? 0.03 : 0);
  return all;
}

// Points within one column of pixels make one upright stroke, however many they are.
std::vector<Stroke> strokes_of(const Curve& curve, const Frame& frame, const Axes& axes) {
  std::vector<Stroke> strokes;
  std::array<double, 2> pen{};
  for (bool is_drawing = false; const auto& [x, y] : curve) {
    const bool continues =
        std::exchange(is_drawing, axes.across.can_show(x) && axes.up.can_show(y));
    if (!is_drawing) continue;
    const double right = frame.x(axes.across.share(x));
    const double down = frame.y(std::clamp(axes.up.share(y), 0.0, 1.0));
    if (continues && std::abs(right - pen[0]) < 0.5) {
      strokes.back().y0 = std::min(strokes.back().y0, down);
      strokes.back().y1 = std::max(strokes.back().y1, down);
      pen[1] = down;
      continue;
    }
    if (continues) strokes.push_back({pen[0], pen[1], right, down});
    strokes.push_back({right, down, right, down});
    pen = {right, down};
  }
  return strokes;
}

// Keeps every other length of a dash along the strokes.
std::vector<Stroke> dashed(const std::vector<Stroke>& strokes) {
  std::vector<Stroke> dashes;
  for (double start = 0; const auto& [x0, y0, x1, y1] : strokes) {
    const double length = std::hypot(x1 - x0, y1 - y0);
    for (int i = static_cast<int>(start / (2 * dash)); length > 0 && 2 * dash * i < start + length;
         ++i) {
      const double from = std::max((2 * dash * i - start) / length, 0.);
      const double to = std::min((2 * dash * i + dash - start) / length, 1.);
      if (from < to)
        dashes.push_back({std::lerp(x0, x1, from), std::lerp(y0, y1, from), std::lerp(x0, x1, to),
                          std::lerp(y0, y1, to)});
    }
    start += length;
  }
  return dashes;
}

void draw_limit(Canvas& canvas, const Frame& frame, double share) {
  const auto x = static_cast<int>(std::lround(frame.x(std::clamp(share, 0., 1.))));
  canvas.fill(x, frame.top, frame.left + frame.width - x, frame.height, shade);
  canvas.fill(x, frame.top, 1, frame.height, ink);
}

void draw_grid(Canvas& canvas, const Frame& frame, const std::vector<Tick>& columns,
               const std::vector<Tick>& rows) {
  for (const auto& [share, label] : columns) {
    if (!label.empty())
      canvas.fill(static_cast<int>(std::lround(frame.x(share))), frame.top, 1, frame.height,
                  grid_colour);
  }
  for (const auto& [share, label] : rows) {
    if (!label.empty())
      canvas.fill(frame.left, static_cast<int>(std::lround(frame.y(share))), frame.width, 1,
                  grid_colour);
  }
}

void draw_legend(Canvas& canvas, const Chart& chart, int left, const std::vector<Colour>& colours) {
  const double x = left;
  double y = chart_header + above_panel + 16;
  const auto name = [&](const std::string& label) {
    canvas.write(label, x + 44, y + label_size / 2, label_size, Align::left, ink);
    y += 36;
  };
  for (int i = 0; i < std::ssize(chart.legend); ++i) {
    canvas.draw(std::array{Stroke{x, y, x + 32, y}}, curve_pen + 0.5, colours[i]);
    name(chart.legend[i]);
  }
  const auto has_guides = [](const Panel& panel) {
    return !std::ranges::all_of(panel.guides, std::ranges::empty);
  };
  if (std::ranges::none_of(chart.panels, has_guides)) return;
  canvas.draw(dashed({{x, y, x + 35, y}}), guide_pen, ink);
  name(chart.guide_label);
}

// Series are wide, and spectra square.
int columns_for(const Chart& chart) {
  const auto count = static_cast<int>(chart.panels.size());
  if (chart.has_log_x) return count > 4 ? 3 : std::min(count, 2);
  return count <= 3 ? 1 : (count <= 8 ? 2 : 3);
}

}  // namespace

void write_chart(const std::filesystem::path& path, const Chart& chart) {
  const auto count = static_cast<int>(chart.panels.size());
  const int columns = columns_for(chart);
  const int rows = (count + columns - 1) / columns;
  const int down = std::max((least_height - chart_header - chart_footer) / rows, 198);
  const int right = chart_width - (chart.legend.empty() ? 50 : 200);
  const int across = right / columns;
  const int panel_height = down - above_panel - below_panel;

  const std::vector<Axes> axes = axes_of(chart);
  std::vector<std::vector<Tick>> y_ticks;
  double labels_width = 64;  // At least, so that a movie's panels stay in place.
  for (const Axes& own : axes) {
    y_ticks.push_back(own.up.ticks(std::clamp(panel_height / 36, 4, 10), false));
    labels_width = std::max(labels_width, width_of(y_ticks.back()));
  }
  const int margin = static_cast<int>(labels_width) + 90;
  const std::vector<Colour> colours = curve_colours(chart.legend.size());

  Canvas canvas(chart_width, std::max(chart_header + rows * down + chart_footer, least_height),
                paper);
  canvas.write(chart.title, margin, chart_header - 10, title_size, Align::left, ink);
  canvas.write(chart.caption, right, chart_header - 10, title_size, Align::right, ink);
  for (int i = 0; i < count; ++i) {
    const Frame frame{i % columns * across + margin,
                      chart_header + i / columns * down + above_panel, across - margin,
                      panel_height};
    const std::vector<Tick> x_ticks = axes[i].across.ticks(std::min(frame.width / 70, 12));
    frame.outline(canvas);
    if (chart.limit > 0) draw_limit(canvas, frame, axes[i].across.share(chart.limit));
    draw_grid(canvas, frame, x_ticks, y_ticks[i]);
    frame.mark_bottom(canvas, x_ticks);
    frame.mark_side(canvas, y_ticks[i], Align::left);
    frame.name_left(canvas, chart.panels[i].y_label, labels_width);
    if (i + columns >= count) frame.name_bottom(canvas, chart.x_label);
    for (auto colour = colours.begin(); const Curve& curve : chart.panels[i].curves)
      canvas.draw(strokes_of(curve, frame, axes[i]), curve_pen, *colour++);
    for (auto colour = colours.begin(); const Curve& guide : chart.panels[i].guides)
      canvas.draw(dashed(strokes_of(guide, frame, axes[i])), guide_pen, *colour++);
  }
  draw_legend(canvas, chart, right + 26, colours);
  canvas.save_png(path);
}

}  // namespace weft
