// Chooses round numbers with which to label a scale.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace weft {

// The smallest of 1, 2 or 5 times a power of ten that is at least `step`.
inline double round_step(double step) {
  const double power = std::pow(10.0, std::floor(std::log10(step)));
  for (const double factor : {1.0, 2.0, 5.0}) {
    if (factor * power >= step * (1 - 1e-9)) return factor * power;
  }
  return 10 * power;
}

struct Tick {
  double share;  // Of the way from the low end to the high.
  std::string label;
};

// With at most so many intervals, or half as many if long labels must fit in a row.
inline std::vector<Tick> ticks_between(double low, double high, int intervals,
                                       bool in_a_row = true) {
  const double range = high - low;
  const double size = std::max(-low, high);
  const bool has_long_labels = size > 30 * range || size < 1e-2 || size >= 1e5;
  double step = round_step(range / (in_a_row && has_long_labels ? intervals / 2 : intervals));
  if (range < 2 * step) step = round_step(0.4 * step);  // One tick alone would give no scale.
  const int digits = 6 + std::max(static_cast<int>(std::log10(size / step)) - 3, 0);
  const auto last = std::llround(std::floor(high / step + 1e-6));
  std::vector<Tick> ticks;
  for (auto tick = std::llround(std::ceil(low / step - 1e-6)); tick <= last; ++tick) {
    const double value = static_cast<double>(tick) * step;
    ticks.push_back({(value - low) / range,
                     fmt::format("{}{:.{}g}", tick < 0 ? "−" : "", std::abs(value), digits)});
  }
  return ticks;
}

}  // namespace weft
