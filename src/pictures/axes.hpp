// The frame round a plot, its linear or logarithmic scales, and their ticks and labels.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "pictures/page.hpp"
#include "pictures/ticks.hpp"
#include "pictures/value_range.hpp"

namespace weft {

// Of the font, in pixels.
inline constexpr double title_size = 32;
inline constexpr double axis_name_size = 27;
inline constexpr double label_size = 22;

// If it is logarithmic, its ends are logarithms.
struct Scale {
  bool is_logarithmic = false;
  ValueRange ends;

  [[nodiscard]] bool can_show(double value) const;
  void include(double value);
  // By this share at each end, and never empty.
  [[nodiscard]] Scale widened(double share) const;
  [[nodiscard]] double share(double value) const;
  // The lesser ticks have no label.
  [[nodiscard]] std::vector<Tick> ticks(int most_labels, bool in_a_row = true) const;
};

struct Frame {
  int left;
  int top;
  int width;
  int height;

  [[nodiscard]] int right() const { return left + width; }
  [[nodiscard]] int bottom() const { return top + height; }
  [[nodiscard]] double x(double share) const { return left + share * width; }
  [[nodiscard]] double y(double share) const { return top + (1 - share) * height; }

  // The middle of the nearest column or row of pixels, along which a thin line is sharp.
  [[nodiscard]] double column(double share) const {
    return left + std::round(share * (width - 1)) + 0.5;
  }
  [[nodiscard]] double row(double share) const {
    return bottom() - std::round(share * (height - 1)) - 0.5;
  }

  void outline(Page& page) const;
  // A label that would run into the one before it is left out.
  void mark_bottom(Page& page, const std::vector<Tick>& ticks) const;
  void mark_side(Page& page, const std::vector<Tick>& ticks, Align side) const;
  // These go beyond the ticks' labels.
  void name_bottom(Page& page, const std::string& name) const;
  void name_left(Page& page, const std::string& name, double labels_width) const;
};

// Of the widest label.
double width_of(const std::vector<Tick>& ticks);

}  // namespace weft
