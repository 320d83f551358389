#include "pictures/picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

constexpr Colour hole{150, 152, 156};
constexpr Colour not_finite{255, 0, 255};

// In pixels.
constexpr int least_width = 760;
constexpr int left_margin = 130;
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
    // Keeps differences and their ratios finite.
    if (std::isfinite(slice.values[i]))
      values.push_back(std::clamp(slice.values[i], -1e300, 1e300));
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
void draw_bar(Canvas& canvas, const ColourScale& scale, int centre, int top) {
  constexpr int length = 640;
  constexpr int thickness = 20;
  const int left = centre - length / 2;
  for (int i = 0; i < length; ++i) {
    canvas.fill(left + i, top, 1, thickness, scale.at((i + 0.5) / length));
  }
  for (int i = 0; i < thickness / 2; ++i) {
    if (scale.clips_low) canvas.fill(left - i - 1, top + i, 1, thickness - 2 * i, scale.at(0));
    if (scale.clips_high)
      canvas.fill(left + length + i, top + i, 1, thickness - 2 * i, scale.at(1));
  }

  for (const Tick& tick : ticks_between(scale.low, scale.high, 8)) {
    const int x = left + static_cast<int>(std::lround(tick.share * (length - 2)));
    canvas.fill(x, top + thickness, 2, 7, ink);
    canvas.write(tick.label, x + 1, top + thickness + 16 + label_size, label_size, Align::centre,
                 ink);
  }
}

void draw_axes(Canvas& canvas, const Frame& frame, const Slice& slice) {
  const auto ticks = [](const std::array<double, 2>& ends, int most, bool in_a_row) {
    return Scale{.ends = {ends[0], ends[1]}}.ticks(std::min(most, 10), in_a_row);
  };
  std::vector<Tick> columns = ticks(slice.across, frame.width / 90, true);
  std::vector<Tick> rows = ticks(slice.up, frame.height / 50, false);
  // The labels of a thin strip would run into each other.
  if (frame.width < 200) columns.resize(std::min<std::size_t>(columns.size(), 1));
  if (frame.height < 100) rows.resize(std::min<std::size_t>(rows.size(), 1));
  frame.outline(canvas);
  frame.mark_bottom(canvas, columns);
  frame.mark_side(canvas, rows, Align::left);
  frame.name_bottom(canvas, slice.normal == 0 ? "y" : "x");
  frame.name_left(canvas, slice.normal == 2 ? "y" : "z", std::min(width_of(rows), 72.0));
}

// Its size depends on the slice's alone, and is even, as encoders of movies need it to be.
Canvas compose(const Slice& slice, const std::string& title, const std::string& caption,
               ValueRange& range) {
  const auto even = [](int pixels) { return pixels + pixels % 2; };
  const int inner = even(std::max(slice.width, least_width));
  Canvas canvas(left_margin + inner + right_margin, header + even(slice.height) + footer, paper);
  const double text = (letter(title).width + letter(caption).width + 2) * title_size;
  const double size = title_size * std::min(inner / text, 1.0);
  canvas.write(title, left_margin, header - 24, size, Align::left, ink);
  canvas.write(caption, left_margin + inner, header - 24, size, Align::right, ink);

  const ColourScale scale = choose_scale(slice, range);
  const Frame frame{left_margin + (inner - slice.width) / 2, header, slice.width, slice.height};
  draw_axes(canvas, frame, slice);
  for (int y = 0; y < slice.height; ++y) {
    for (int x = 0; x < slice.width; ++x) {
      canvas.fill(frame.left + x, header + y, 1, 1, scale.of(slice.values[y * slice.width + x]));
    }
  }
  draw_bar(canvas, scale, left_margin + inner / 2, frame.bottom() + 96);
  return canvas;
}

}  // namespace

void write_picture(const Shot& shot, const Mesh& mesh, std::span<const double> values,
                   const std::string& name, const Communicator& ranks) {
  write_picture(shot, sample_slice(mesh, values, widest_picture, tallest_picture, ranks),
                mesh.dimension, name, ranks);
}

void write_picture(const Shot& shot, const Slice& slice, int dimension, const std::string& name,
                   const Communicator& ranks) {
  ranks.together([&] {
    if (!ranks.is_root()) return;
    std::string caption = fmt::format("t = {:g}", shot.time);
    if (dimension == 3) {
      caption = fmt::format("{} = {:.4g},  {}", "xyz"[slice.normal], slice.level, caption);
    }
    ValueRange own;
    compose(slice, name, caption, shot.range != nullptr ? *shot.range : own).save_png(shot.path);
  });
}

}  // namespace weft
