// The emulator's streams, which put off all work until the host waits for it. So a wait that is
// missing gives a wrong answer every time, and not just now and then.
#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <utility>

#include "runtime/devices/emulator_memory.hpp"
#include "runtime/devices/gpu_driver.hpp"

namespace weft {

class EmulatorStreams {
 public:
  struct Mark {
    Stream stream;
    std::size_t position;
  };

  explicit EmulatorStreams(EmulatorMemory& memory) : memory_(memory) {}

  void add(Stream stream, std::function<void()> work) {
    if (captured_ != nullptr) return captured_->push_back(std::move(work));
    stream = diverted(stream);
    Queue& queue = queue_of(stream);
    queue.work.push_back(std::move(work));
    if (queue.work.size() < longest_queue) return;
    const EmulatorMemory::Opened opened(memory_);
    advance({stream, queue.done + longest_queue / 2});
  }

  // What `work` adds, which is not queued.
  std::vector<std::function<void()>> capture(const std::function<void()>& work) {
    std::vector<std::function<void()>> captured;
    captured_ = &captured;
    const std::shared_ptr<void> until_done(nullptr, [&](void*) { captured_ = nullptr; });
    work();
    return captured;
  }

  // The time by which the main stream's work so far would be done, had each piece run when it was
  // queued.
  std::shared_ptr<const double> stamp() {
    auto seconds = std::make_shared<double>(stopwatch_.seconds() - busy_seconds_);
    add(Stream::main, [this, seconds] { *seconds += busy_seconds_; });
    return seconds;
  }

  Mark end_of(Stream stream) {
    if (captured_ != nullptr) throw std::logic_error("a graph cannot hold an event");
    stream = diverted(stream);
    return {stream, queue_of(stream).done + queue_of(stream).work.size()};
  }

  void order_after(Stream stream, Mark mark) {
    add(stream, [this, mark] { advance(mark); });
  }

  void divert_main_to(Stream stream) { main_ = stream; }

  // Throws the first failure since the last wait.
  void wait_for(Mark mark) {
    if (queue_of(mark.stream).done < mark.position) {
      const EmulatorMemory::Opened opened(memory_);
      advance(mark);
    }
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  static constexpr std::size_t longest_queue = 4096;

  struct Queue {
    std::deque<std::function<void()>> work;
    std::size_t done = 0;
  };

  [[nodiscard]] Stream diverted(Stream stream) const {
    return stream == Stream::main ? main_ : stream;
  }
  Queue& queue_of(Stream stream) { return queues_[stream]; }

  void advance(Mark mark) {
    Queue& queue = queue_of(mark.stream);
    while (queue.done < mark.position) {
      const std::function<void()> work = std::move(queue.work.front());
      queue.work.pop_front();
      ++queue.done;
      const double idle = stopwatch_.seconds() - busy_seconds_;
      try {
        work();
      } catch (const std::exception&) {
        if (!failure_) failure_ = std::current_exception();
      }
      busy_seconds_ = stopwatch_.seconds() - idle;
    }
  }

  EmulatorMemory& memory_;
  Stream main_ = Stream::main;
  std::map<Stream, Queue> queues_;
  std::exception_ptr failure_;
  std::vector<std::function<void()>>* captured_ = nullptr;
  Stopwatch stopwatch_;
  double busy_seconds_ = 0;
};

}  // namespace weft
