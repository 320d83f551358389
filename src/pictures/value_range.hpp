// The values that a series of pictures spans.
#pragma once

#include <algorithm>
#include <limits>

namespace weft {

// Unless it is fixed, each picture widens it to hold its own values.
struct ValueRange {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  bool is_fixed = false;

  // Keeps differences and their ratios finite.
  static double tamed(double value) { return std::clamp(value, -1e300, 1e300); }

  void include(double value) {
    if (is_fixed) return;
    low = std::min(low, tamed(value));
    high = std::max(high, tamed(value));
  }
};

}  // namespace weft
