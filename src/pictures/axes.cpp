#include "pictures/axes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

constexpr int tick_length = 7;

std::string power_of_ten(int exponent) {
  constexpr std::array raised{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string text = "10";
  for (const char sign : std::to_string(exponent)) text += sign == '-' ? "⁻" : raised[sign - '0'];
  return text;
}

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
        label = is_plain ? fmt::format("{:g}", value) : power_of_ten(exponent);
      } else if (labels_between(digit)) {
        label = is_plain ? fmt::format("{:g}", value)
                         : fmt::format("{}×{}", digit, power_of_ten(exponent));
      }
      ticks.push_back({scale.share(value), label});
    }
  }
  return ticks;
}

int length_of(const Tick& tick) { return (tick.label.empty() ? tick_length / 2 : tick_length) + 1; }

}  // namespace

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
  return ((is_logarithmic ? std::log10(value) : ValueRange::tamed(value)) - ends.low) /
         (ends.high - ends.low);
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

void Frame::outline(Page& page) const {
  page.fill(left - 1, top - 1, width + 2, height + 2, ink);
  page.fill(left, top, width, height, paper);
}

void Frame::mark_bottom(Page& page, const std::vector<Tick>& ticks) const {
  const double widest = width_of(ticks);
  for (double free_from = 0; const Tick& tick : ticks) {
    const double at = column(tick.share);
    page.fill(at - 0.5, bottom(), 1, length_of(tick), ink);
    if (tick.label.empty() || at < free_from) continue;
    page.write(tick.label, {at, bottom() + 25.0}, {label_size, Align::centre});
    free_from = at + widest + label_size / 3;
  }
}

void Frame::mark_side(Page& page, const std::vector<Tick>& ticks, Align side) const {
  const bool is_left = side == Align::left;
  const double beside = is_left ? left - 2 * tick_length : right() + 2 * tick_length;
  for (double free_from = bottom(); const Tick& tick : ticks) {
    const double at = row(tick.share);
    page.fill(is_left ? left - length_of(tick) : right(), at - 0.5, length_of(tick), 1, ink);
    if (tick.label.empty() || at > free_from) continue;
    page.write(tick.label, {beside, at}, {label_size, is_left ? Align::right : Align::left});
    free_from = at - label_size;
  }
}

void Frame::name_bottom(Page& page, const std::string& name) const {
  page.write(name, {x(0.5), bottom() + 58.0}, {axis_name_size, Align::centre});
}

void Frame::name_left(Page& page, const std::string& name, double labels_width) const {
  page.write(name, {left - labels_width - 2 * tick_length - 28, y(0.5)},
             {axis_name_size, Align::centre, height + 50.0, true});
}

double width_of(const std::vector<Tick>& ticks) {
  double width = 0;
  for (const Tick& tick : ticks) width = std::max(width, width_of(tick.label, label_size));
  return width;
}

}  // namespace weft
