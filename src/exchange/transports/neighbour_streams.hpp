// An urgent stream for each neighbour, so that its message need not wait for the others', nor for
// the interior's kernels.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "exchange/transport.hpp"
#include "runtime/devices/gpu_driver.hpp"

namespace weft {

// A GPU may run several streams as one, so the order in which work is queued must never deadlock.
class NeighbourStreams {
 public:
  NeighbourStreams(GpuDriver& driver, const MessagePlan& plan) : driver_(driver) {
    for (const auto* messages : {&plan.sends, &plan.receives}) {
      for (const Message& message : *messages) {
        streams_.emplace(message.rank, driver.urgent_stream(streams_.size()));
      }
    }
  }

  // Begins a round, whose work follows all that is on the main stream so far.
  void fork() {
    forked_ = driver_.record(Stream::main);
    for (const auto& [rank, stream] : streams_) driver_.order_after(stream, *forked_);
  }
  [[nodiscard]] GpuEvent& forked() const { return *forked_; }

  // Calls work(the vendor's stream), whose kernels and copies go on that rank's stream. Gives their
  // end, which is valid until `join`.
  template <class Work>
  GpuEvent& queue(int rank, const Work& work) {
    const Stream stream = streams_.at(rank);
    driver_.divert_main_to(stream);
    const auto restore = [](GpuDriver* driver) { driver->divert_main_to(Stream::main); };
    const std::unique_ptr<GpuDriver, decltype(restore)> until_done(&driver_, restore);
    work(driver_.vendor_stream(stream));
    return *queued_.emplace_back(driver_.record(stream));
  }

  // Later work on the main stream follows the round's.
  void join() {
    for (const auto& end : queued_) driver_.order_after(Stream::main, *end);
    queued_.clear();
  }

 private:
  GpuDriver& driver_;
  std::map<int, Stream> streams_;
  std::unique_ptr<GpuEvent> forked_;
  std::vector<std::unique_ptr<GpuEvent>> queued_;
};

}  // namespace weft
