// Where a run stands in time, and the steps that it takes from there.
#pragma once

#include <cstdint>
#include <limits>

namespace weft {

inline constexpr double unlimited = std::numeric_limits<double>::infinity();

// Steps of one size. Times count from the last change of size, so that rounding does not build up,
// and so that they have the same bits however the steps are grouped into calls.
struct Steps {
  double size = 0;
  std::int64_t count = 0;
  double origin = 0;
  std::int64_t since_origin = 0;
  // Expressions are evaluated between these, so that a step sees only its own side of a switch.
  double earliest = -unlimited;
  double latest = unlimited;
  bool nears_event = false;  // See expression::Events.
  double next_event = unlimited;
  // As many as would be taken if no output, and no stop, came in between.
  std::int64_t planned = 0;

  [[nodiscard]] bool follows_switch() const { return earliest > -unlimited; }
  // Step i, counted from 0, runs from time(i) to time(i + 1).
  [[nodiscard]] double time(std::int64_t i) const {
    return origin + static_cast<double>(since_origin + i) * size;
  }
};

// Where a run stands. This is all that step control remembers.
struct Clock {
  std::int64_t step = 0;
  double time = 0;
  double size = 0;  // Of the last step; 0 before the first.
  double largest_size = 0;
  double origin = 0;  // As in Steps.
  std::int64_t since_origin = 0;
};

}  // namespace weft
