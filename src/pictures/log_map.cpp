#include "pictures/log_map.hpp"

#include <algorithm>
#include <cmath>

#include "pictures/axes.hpp"

namespace weft {
namespace {

// A few of the darkest and brightest points do not count.
Scale scale_of(std::vector<double> values) {
  Scale scale{.is_logarithmic = true};
  std::erase_if(values, [&](double value) { return !scale.can_show(value); });
  for (const double fraction : {0.01, 0.9995}) {
    if (values.empty()) break;
    const auto nth =
        values.begin() + std::lround(fraction * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, nth);
    scale.include(*nth);
  }
  return scale.widened(0);
}

// The cubic of Catmull and Rom, which hides the cells, through a periodic row of values.
struct Resampling {
  std::array<int, 4> points{};
  std::array<double, 4> weights{};

  Resampling(int pixel, int pixels, int side) {
    const double at = (pixel + 0.5) * side / pixels;
    const double t = at - std::floor(at);
    for (int i = 0; i < 4; ++i) points[i] = (static_cast<int>(at) + side + i - 1) % side;
    weights = {-t * (1 - t) * (1 - t) / 2, 1 + t * t * (3 * t - 5) / 2,
               t * (1 + t * (4 - 3 * t)) / 2, -t * t * (1 - t) / 2};
  }
  [[nodiscard]] double of(const double* values, std::ptrdiff_t stride) const {
    double sum = 0;
    for (int i = 0; i < 4; ++i) sum += weights[i] * values[points[i] * stride];
    return sum;
  }
};

}  // namespace

void write_log_map(const std::filesystem::path& path, const LogMap& map) {
  const int pixels = std::max(map.side, 768);
  const Frame frame{130, 110, pixels, pixels};
  const Frame bar{frame.right() + 36, frame.top, 24, pixels};
  Page page(bar.right() + 110, frame.bottom() + 92);
  page.write(map.title, {frame.x(0), 38}, {title_size});
  page.write(map.caption, {frame.x(0), frame.top - 30.0}, {label_size});
  page.write(map.value_label, {bar.right() + 80.0, frame.top - 30.0}, {label_size, Align::right});
  frame.name_bottom(page, map.length_unit);

  const Scale scale = scale_of(map.values);
  const std::vector<Colour> colours = glowing_colours();
  const auto colour_at = [&](double share) {
    return colours[static_cast<int>(std::clamp(share, 0.0, 0.999) *
                                    static_cast<double>(colours.size()))];
  };
  std::vector<double> shares(map.values.size());
  std::ranges::transform(map.values, shares.begin(), [&](double value) {
    return scale.can_show(value) ? std::max(scale.share(value), 0.0) : 0;
  });
  std::vector<Resampling> samples;
  samples.reserve(pixels);
  for (int pixel = 0; pixel < pixels; ++pixel) samples.emplace_back(pixel, pixels, map.side);

  frame.outline(page);
  bar.outline(page);
  std::vector<double> row(map.side);
  for (int y = 0; y < pixels; ++y) {
    const int line = frame.bottom() - 1 - y;
    for (int i = 0; i < map.side; ++i) row[i] = samples[y].of(&shares[i], map.side);
    for (int x = 0; x < pixels; ++x)
      page.set(frame.left + x, line, colour_at(samples[x].of(row.data(), 1)));
    page.fill(bar.left, line, bar.width, 1, colour_at((y + 0.5) / pixels));
  }
  const std::vector<Tick> lengths = ticks_between(0, map.length, 8);
  frame.mark_bottom(page, lengths);
  frame.mark_side(page, lengths, Align::left);
  frame.name_left(page, map.length_unit, width_of(lengths));
  bar.mark_side(page, scale.ticks(10), Align::right);
  page.save_png(path);
}

}  // namespace weft
