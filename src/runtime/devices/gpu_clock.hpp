// Tells the timers when a GPU got to the start and the end of each stage, with no wait of its own.
#pragma once

#include <vector>

#include "runtime/devices/gpu_driver.hpp"

namespace weft {

class GpuClock {
 public:
  GpuClock(GpuDriver& driver, Timers& timers) : driver_(driver), timers_(timers) {
    timers.device_clock = [this] { return mark(); };
  }
  GpuClock(const GpuClock&) = delete;
  GpuClock& operator=(const GpuClock&) = delete;
  ~GpuClock() { timers_.device_clock = nullptr; }

  // When the host has waited for all that is on the main stream. Each time is found from the one
  // before, since drivers give differences in single precision.
  void catch_up() {
    for (Mark& next : marks_) {
      if (last_) seconds_ += next.stamp->seconds_since(*last_);
      *next.seconds = seconds_;
      last_ = std::move(next.stamp);
    }
    marks_.clear();
  }

  bool is_paused = false;

 private:
  // A solver that hardly ever waits would otherwise use up the driver's events.
  static constexpr std::size_t most_marks = 4096;

  struct Mark {
    std::unique_ptr<GpuTimestamp> stamp;
    std::shared_ptr<std::optional<double>> seconds;
  };

  Timers::Moment mark() noexcept try {
    if (is_paused || marks_.size() == most_marks) return nullptr;
    std::unique_ptr<GpuTimestamp> stamp = driver_.stamp();
    if (!stamp) return nullptr;
    marks_.push_back({std::move(stamp), std::make_shared<std::optional<double>>()});
    return marks_.back().seconds;
  } catch (const std::exception&) {
    return nullptr;  // The GPU has failed, as its next call will tell.
  }

  GpuDriver& driver_;
  Timers& timers_;
  std::vector<Mark> marks_;
  std::unique_ptr<GpuTimestamp> last_;
  double seconds_ = 0;
};

}  // namespace weft
