// Only the first pass over a tile would touch memory, and would wait for it. So every pass asks the
// caches for a share of what the next tile brings in, a line for each that it computes.
#pragma once

#include "grids/blocks/grid.kernel.hpp"

namespace weft::kernel {

struct ShareAhead {
  GridBox box;  // What the next tile brings in.
  int share;
  int shares;
};

struct ArraysAhead : ShareAhead {
  const double* const* arrays;
  int count;
};

// Deals a share's rows out to the rows that are computed.
class RowsAhead {
 public:
  WEFT_FUNCTION RowsAhead(const ArraysAhead& ahead, int turns, int first_x) : ahead_(ahead) {
    const GridBox& box = ahead.box;
    if (ahead.count == 0 || box.is_empty() || turns == 0) return;
    const int per_array = box.size(1) * box.size(2);
    const auto start_of = [&](int share) {
      return static_cast<int>(Index{ahead.count} * per_array * share / ahead.shares);
    };
    const int first = start_of(ahead.share);
    array_ = first / per_array;
    j_ = box.low[1] + first % box.size(1);
    k_ = box.low[2] + first % per_array / box.size(1);
    left_ = start_of(ahead.share + 1) - first;
    each_ = left_ / turns < most ? (left_ + turns - 1) / turns : most;
    shift_ = box.low[0] - first_x;
  }

  WEFT_FUNCTION void take_turn(const Index* stride) {
    if (each_ > left_) each_ = left_;
    left_ -= each_;
    WEFT_ROLLED
    for (int n = 0; n < each_; ++n) {
      rows_[n] = ahead_.arrays[array_] + shift_ + j_ * stride[1] + k_ * stride[2];
      if (++j_ < ahead_.box.high[1]) continue;
      j_ = ahead_.box.low[1];
      if (++k_ < ahead_.box.high[2]) continue;
      k_ = ahead_.box.low[2];
      ++array_;
    }
  }

  WEFT_FUNCTION void ask_for(int i) const {
    WEFT_ROLLED
    for (int n = 0; n < each_; ++n) __builtin_prefetch(rows_[n] + i, 0, 2);
  }

 private:
  static constexpr int most = 16;

  const ArraysAhead& ahead_;
  // The next row to deal.
  int array_ = 0;
  int j_ = 0;
  int k_ = 0;
  int left_ = 0;
  int each_ = 0;
  int shift_ = 0;
  const double* rows_[most];
};

}  // namespace weft::kernel
