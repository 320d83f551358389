#include "pictures/slice_picture.hpp"

#include <algorithm>
#include <cmath>

#include "pictures/axes.hpp"

namespace weft {
namespace {

constexpr Colour hole{150, 152, 156};
constexpr Colour not_finite{255, 0, 255};

// In pixels.
constexpr int least_width = 760;
constexpr int least_margin = 130;
constexpr int right_margin = 50;
constexpr int header = 80;
constexpr int footer = 170;

struct ColourScale {
  double low = 0;
  double high = 0;
  bool clips_low = false;
  bool clips_high = false;
  std::vector<Colour> colours;

  [[nodiscard]] Colour at(double fraction) const {
    return colours[std::lround(std::clamp(fraction, 0.0, 1.0) * (std::ssize(colours) - 1))];
  }
  [[nodiscard]] Colour of(double value) const {
    if (!std::isfinite(value)) return value == Slice::outside ? hole : not_finite;
    return at((value - low) / (high - low));
  }
};

// Never empty, and even about zero if the values take both signs.
ColourScale rounded(ColourScale scale) {
  const double size = std::max(-scale.low, scale.high);
  const bool is_signed = std::min(-scale.low, scale.high) > 0.1 * size;
  if (scale.high - scale.low <= 1e-9 * size + 1e-290) {
    const double pad = size > 1e-280 ? size / 2 : 1;
    scale = {scale.low - pad, scale.high + pad};
  } else if (is_signed) {
    scale = {-size, size};
  }
  const double grain = round_step((scale.high - scale.low) / 50);
  return {grain * std::floor(scale.low / grain + 0.01),
          grain * std::ceil(scale.high / grain - 0.01)};
}

ColourScale choose_scale(const Slice& slice, ValueRange& range) {
  std::vector<double> values;
  for (std::size_t i = 0; i < slice.values.size(); i += 7) {
    if (std::isfinite(slice.values[i])) values.push_back(ValueRange::tamed(slice.values[i]));
  }
  if (values.empty()) values.push_back(0);
  const auto quantile = [&](double fraction) {
    const auto nth = values.begin() + std::lround(fraction * (std::ssize(values) - 1));
    std::ranges::nth_element(values, nth);
    return *nth;
  };
  const auto [least, most] = std::ranges::minmax(values);

  // Boundary layers hold the extremes but few pixels. Yet a feature that is all the field has,
  // however small, should not be scaled by the noise around it.
  ColourScale scale{quantile(0.005), quantile(0.995)};
  if (scale.high - scale.low < 1e-3 * (most - least)) scale = {least, most};
  range.include(scale.low);
  range.include(scale.high);
  scale = range.is_fixed ? ColourScale{range.low, range.high} : rounded({range.low, range.high});

  const double margin = (scale.high - scale.low) / 500;
  scale.clips_low = least < scale.low - margin;
  scale.clips_high = most > scale.high + margin;
  scale.colours = scale.low == -scale.high ? diverging_colours() : sequential_colours();
  return scale;
}

// A pointed end shows that some values lie beyond it.
void draw_bar(Page& page, const ColourScale& scale, int centre, int top) {
  constexpr int length = 640;
  const Frame bar{centre - length / 2, top, length, 20};
  for (int i = 0; i < length; ++i)
    page.fill(bar.left + i, top, 1, bar.height, scale.at((i + 0.5) / length));
  const auto point = [&](double end, double outwards) {
    const double x = bar.x(end);
    page.fill({{x, bar.y(0)}, {x + outwards, bar.y(0.5)}, {x, bar.y(1)}}, scale.at(end));
  };
  if (scale.clips_low) point(0, -14);
  if (scale.clips_high) point(1, 14);
  bar.mark_bottom(page, ticks_between(scale.low, scale.high, 8));
}

// Dark on light colours, and light on dark ones.
Colour under_edge(Colour colour, double cover) {
  const Colour line = colour[0] + 2 * colour[1] < 300 ? paper : ink;
  for (int c = 0; c < 3; ++c)
    colour[c] = static_cast<std::uint8_t>(std::lerp(colour[c], line[c], 0.7 * cover));
  return colour;
}

}  // namespace

void write_slice(const std::filesystem::path& path, const Slice& slice, const std::string& title,
                 const std::string& caption, ValueRange& range) {
  const auto ticks = [](const Interval& ends, int most, bool in_a_row) {
    return Scale{.ends = {ends[0], ends[1]}}.ticks(std::min(most, 10), in_a_row);
  };
  const auto even = [](int pixels) { return pixels + pixels % 2; };
  const std::vector<Tick> columns = ticks(slice.across, slice.width / 90, true);
  const std::vector<Tick> rows = ticks(slice.up, slice.height / 50, false);
  const int margin = even(std::max(least_margin, static_cast<int>(width_of(rows)) + 66));
  const int inner = even(std::max(slice.width, least_width));
  const int beyond = even(std::max(right_margin, static_cast<int>(width_of(columns)) / 2 + 4));
  Page page(margin + inner + beyond, header + even(slice.height) + footer);
  page.write_heading(title, caption, {1.0 * margin, header - 36}, inner, title_size);

  const Frame frame{margin + (inner - slice.width) / 2, header, slice.width, slice.height};
  frame.outline(page);
  frame.mark_bottom(page, columns);
  frame.mark_side(page, rows, Align::left);
  frame.name_bottom(page, {"xyz"[slice.rightwards()]});
  frame.name_left(page, {"xyz"[slice.upwards()]}, width_of(rows));

  const ColourScale scale = choose_scale(slice, range);
  for (int y = 0, pixel = 0; y < slice.height; ++y) {
    for (int x = 0; x < slice.width; ++x, ++pixel) {
      const Colour colour = scale.of(slice.values[pixel]);
      page.set(frame.left + x, header + y,
               slice.edges.empty() ? colour : under_edge(colour, slice.edges[pixel]));
    }
  }
  draw_bar(page, scale, margin + inner / 2, frame.bottom() + 96);
  page.save_png(path);
}

}  // namespace weft
