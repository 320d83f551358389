#include "base/timers.hpp"

#include <algorithm>

namespace weft {

Timers::Scope::~Scope() {
  Row& row = timers_.rows_[row_];
  row.calls += 1;
  const double seconds = stopwatch_.seconds();
  row.seconds += seconds;
  timers_.open_ = row.parent;
  if (!begin_) return;
  if (Moment end = timers_.now()) timers_.provisional_.push_back({row_, seconds, begin_, end});
  timers_.correct_by_device();
}

void Timers::correct_by_device() {
  for (; !provisional_.empty(); provisional_.pop_front()) {
    const auto& [row, seconds, begin, end] = provisional_.front();
    const std::optional<double> from = *begin;
    const std::optional<double> to = *end;
    if (from && to) {
      rows_[row].seconds += *to - *from - seconds;
    } else if (!to && end.use_count() > 1) {
      return;  // The device still holds it, and will tell.
    }
  }
}

Timers::Scope Timers::scope(std::string_view name) {
  auto row = std::ranges::find_if(
      rows_, [&](const Row& other) { return other.parent == open_ && other.name == name; });
  if (row == rows_.end()) row = rows_.insert(row, {.name = std::string(name), .parent = open_});
  open_ = static_cast<int>(row - rows_.begin());
  return {*this, open_};
}

double Timers::seconds(std::string_view name) const {
  double total = 0;
  for (const Row& row : rows_) total += row.name == name ? row.seconds : 0;
  return total;
}

}  // namespace weft
