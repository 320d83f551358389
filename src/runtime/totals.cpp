#include "runtime/totals.hpp"

#include <algorithm>
#include <stdexcept>

#include "runtime/buffer.hpp"

namespace weft {

// One array for all Totals, so that one copy brings them all.
class TotalsBoard {
 public:
  explicit TotalsBoard(Device& device) : on_device(device, capacity), on_host(capacity) {}

  // The first gap that is wide enough.
  int take(int count) {
    int first = 0;
    auto next = taken_.begin();
    for (; next != taken_.end() && next->first < first + count; ++next) first = next->end;
    if (first + count > capacity) throw std::length_error("too many reductions are under way");
    taken_.insert(next, {first, first + count});
    return first;
  }
  void give_back(int first) { taken_.erase(std::ranges::find(taken_, first, &Range::first)); }

  void fetch_through(long reduction) {
    if (fetched_ >= reduction) return;
    on_device.download(std::span(on_host).first(taken_.back().end));
    fetched_ = reductions;
  }

  Buffer<double> on_device;
  std::vector<double> on_host;
  long reductions = 0;

 private:
  static constexpr int capacity = 8192;

  struct Range {
    int first;
    int end;
  };

  std::vector<Range> taken_;
  long fetched_ = 0;
};

namespace {

TotalsBoard& board_of(Engine& engine) {
  if (!engine.totals) engine.totals = std::make_shared<TotalsBoard>(*engine.device);
  return *engine.totals;
}

}  // namespace

Totals::Totals(Engine& engine, int count)
    : board_(board_of(engine)), count_(count), first_(board_.take(std::max(count, 1))) {}

Totals::~Totals() { board_.give_back(first_); }

double* Totals::begin_reduction() {
  reduction_ = ++board_.reductions;
  return board_.on_device.data() + first_;
}

std::vector<double> Totals::on_host() const {
  board_.fetch_through(reduction_);
  return {board_.on_host.begin() + first_, board_.on_host.begin() + first_ + count_};
}

const double* Totals::on_device() const { return board_.on_device.data() + first_; }

}  // namespace weft
