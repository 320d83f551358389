#include "pictures/axes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

constexpr int tick_length = 7;

// Keeps differences and their ratios finite.
double tamed(double value) { return std::clamp(value, -1e300, 1e300); }

std::vector<Tick> decade_ticks(const Scale& scale, int most_labels) {
  const auto [low, high, is_fixed] = scale.ends;
  const double decades = high - low;
  std::vector<Tick> ticks;
  const bool is_plain = low > -3.3 && high < 4.3;
  // One label alone would give no scale.
  const auto labels_between = [&](int digit) {
    if (2.5 * decades < most_labels) return digit == 2 || digit == 5;
    return digit == 3 && decades < 2 && 2 * decades < most_labels;
  };
  const auto stride = static_cast<int>(std::ceil(decades / most_labels));
  for (auto exponent = static_cast<int>(std::floor(low)); exponent < high; ++exponent) {
    for (int digit = 1; digit <= (stride == 1 ? 9 : 1); ++digit) {
      const double value = digit * std::pow(10.0, exponent);
      if (scale.share(value) < 0 || scale.share(value) > 1) continue;
      std::string label;
      if (digit == 1 && exponent % stride == 0) {
        label = is_plain ? fmt::format("{:g}", value) : fmt::format("^{}", exponent);
      } else if (labels_between(digit)) {
        label = is_plain ? fmt::format("{:g}", value) : fmt::format("{}x^{}", digit, exponent);
      }
      ticks.push_back({scale.share(value), label});
    }
  }
  return ticks;
}

// Centred on `middle` in height.
void write_label(Canvas& canvas, const std::string& label, double x, double middle, Align align) {
  constexpr double raised_size = 0.72 * label_size;
  const std::size_t power = label.find('^');
  const std::string base = power == std::string::npos ? label : label.substr(0, power) + "10";
  const std::string exponent = power == std::string::npos ? "" : label.substr(power + 1);
  const double base_width = letter(base).width * label_size + (exponent.empty() ? 0 : 4);
  const double left =
      x - (base_width + letter(exponent).width * raised_size) * static_cast<int>(align) / 2;
  canvas.write(base, left, middle + label_size / 2, label_size, Align::left, ink);
  canvas.write(exponent, left + base_width, middle - label_size / 8, raised_size, Align::left, ink);
}

int length_of(const Tick& tick) { return (tick.label.empty() ? tick_length / 2 : tick_length) + 1; }

}  // namespace

void ValueRange::include(double value) {
  if (is_fixed) return;
  low = std::min(low, tamed(value));
  high = std::max(high, tamed(value));
}

bool Scale::can_show(double value) const {
  return std::isfinite(value) && (value > 0 || !is_logarithmic);
}

void Scale::include(double value) {
  if (can_show(value)) ends.include(is_logarithmic ? std::log10(value) : value);
}

Scale Scale::widened(double share) const {
  const auto [low, high, is_fixed] = ends;
  const double size = std::max(-low, high);
  if (is_fixed) return *this;
  if (size < 1e-280) return {is_logarithmic, {-1, 1}};
  double margin = share * (high - low);
  if (is_logarithmic) margin = std::max(margin, 0.01 - (high - low));
  if (!is_logarithmic && high - low <= 1e-9 * size) margin = size / 2;
  return {is_logarithmic, {low - margin, high + margin}};
}

double Scale::share(double value) const {
  return ((is_logarithmic ? std::log10(value) : tamed(value)) - ends.low) / (ends.high - ends.low);
}

std::vector<Tick> Scale::ticks(int most_labels, bool in_a_row) const {
  most_labels = std::max(most_labels, 2);
  if (!is_logarithmic) return ticks_between(ends.low, ends.high, most_labels, in_a_row);
  if (ends.high - ends.low >= 0.8) return decade_ticks(*this, most_labels);
  const double least = std::pow(10, std::clamp(ends.low, -300.0, 299.0));
  const double most = least * std::pow(10, ends.high - ends.low);
  std::vector<Tick> ticks = ticks_between(least, most, most_labels, in_a_row);
  for (Tick& tick : ticks)
    tick.share = std::log(std::lerp(1, most / least, tick.share)) / std::log(most / least);
  return ticks;
}

void Frame::outline(Canvas& canvas) const {
  canvas.fill(left - 1, top - 1, width + 2, height + 2, ink);
  canvas.fill(left, top, width, height, paper);
}

void Frame::mark_bottom(Canvas& canvas, const std::vector<Tick>& ticks) const {
  for (const Tick& tick : ticks) {
    const auto column = static_cast<int>(std::lround(x(tick.share)));
    canvas.fill(column, bottom(), 1, length_of(tick), ink);
    write_label(canvas, tick.label, column, bottom() + tick_length + 1.1 * label_size,
                Align::centre);
  }
}

void Frame::mark_side(Canvas& canvas, const std::vector<Tick>& ticks, Align side) const {
  const bool is_left = side == Align::left;
  for (const Tick& tick : ticks) {
    const auto row = static_cast<int>(std::lround(y(tick.share)));
    canvas.fill(is_left ? left - length_of(tick) : right(), row, length_of(tick), 1, ink);
    write_label(canvas, tick.label, is_left ? left - 2 * tick_length : right() + 2 * tick_length,
                row, is_left ? Align::right : Align::left);
  }
}

void Frame::name_bottom(Canvas& canvas, const std::string& name) const {
  canvas.write(name, x(0.5), bottom() + 68, axis_name_size, Align::centre, ink);
}

void Frame::name_left(Canvas& canvas, const std::string& name, double labels_width) const {
  const double size = std::min(axis_name_size, (height + 30) / std::max(letter(name).width, 1.0));
  canvas.write_upwards(name, left - labels_width - 2 * tick_length - 20, y(0.5), size, ink);
}

double width_of(const std::vector<Tick>& ticks) {
  double width = 0;
  for (const Tick& tick : ticks) {
    const bool is_power = tick.label.find('^') != std::string::npos;
    width = std::max(width, (letter(tick.label).width + (is_power ? 0.8 : 0)) * label_size);
  }
  return width;
}

}  // namespace weft
