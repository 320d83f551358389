// The frame round a plot, its linear or logarithmic scales, and their ticks and labels.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "pictures/canvas.hpp"
#include "pictures/ticks.hpp"

namespace weft {

// In pixels.
inline constexpr double title_size = 24;
inline constexpr double axis_name_size = 20;
inline constexpr double label_size = 16;

// What a series of pictures spans. Unless it is fixed, each picture widens it to hold its own
// values.
struct ValueRange {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  bool is_fixed = false;

  void include(double value);
};

// If it is logarithmic, its ends are logarithms.
struct Scale {
  bool is_logarithmic = false;
  ValueRange ends;

  [[nodiscard]] bool can_show(double value) const;
  void include(double value);
  // By this share at each end, and never empty.
  [[nodiscard]] Scale widened(double share) const;
  [[nodiscard]] double share(double value) const;
  // A label is a plain number, or ^ and an exponent of ten. The lesser ticks have none.
  [[nodiscard]] std::vector<Tick> ticks(int most_labels, bool in_a_row = true) const;
};

struct Frame {
  int left;
  int top;
  int width;
  int height;

  [[nodiscard]] int right() const { return left + width; }
  [[nodiscard]] int bottom() const { return top + height; }
  [[nodiscard]] double x(double share) const { return left + share * (width - 1); }
  [[nodiscard]] double y(double share) const { return top + (1 - share) * (height - 1); }

  void outline(Canvas& canvas) const;
  void mark_bottom(Canvas& canvas, const std::vector<Tick>& ticks) const;
  void mark_side(Canvas& canvas, const std::vector<Tick>& ticks, Align side) const;
  // These go beyond the ticks' labels.
  void name_bottom(Canvas& canvas, const std::string& name) const;
  void name_left(Canvas& canvas, const std::string& name, double labels_width) const;
};

// Of the widest label.
double width_of(const std::vector<Tick>& ticks);

}  // namespace weft
