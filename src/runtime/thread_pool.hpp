// The host's threads, which share out work without waiting for one that has no core.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

namespace weft {

// Work comes in parts, and each part is offered to a thread of its own, in whose cache its data
// then stays. A part that its thread does not take at once is taken by another. So a busy machine
// changes who computes a part, but never the parts, and results repeat bit for bit.
class ThreadPool {
 public:
  // The caller counts as one of the threads.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  [[nodiscard]] int threads() const { return static_cast<int>(offers_.size()) + 1; }

  // Calls work(part) for each part, of which there are at most `threads()`, and rethrows a failure.
  // Part 0 runs on the calling thread, as do all parts of a call from within a part.
  template <class Work>
  void share_out(int parts, const Work& work) {
    if (parts == 1) return work(0);
    run(parts,
        {&work, [](const void* erased, int part) { (*static_cast<const Work*>(erased))(part); }});
  }

 private:
  struct Job {
    const void* work = nullptr;
    void (*call)(const void* work, int part) = nullptr;
  };
  enum class State : std::uint8_t { done, open, taken };
  // Of part n + 1, to helper n.
  struct alignas(128) Offer {
    std::atomic<State> state = State::done;
    std::atomic<bool> helper_sleeps = false;
    std::atomic<bool> caller_sleeps = false;
    Job job;
    std::exception_ptr failure;
    std::mutex mutex;
    std::condition_variable_any changed;
    std::chrono::steady_clock::time_point woken;  // Under the mutex.
  };

  void run(int parts, Job job);
  bool take(int number);
  void help(int own, const std::stop_token& stop);

  std::vector<Offer> offers_;
  std::atomic<bool> is_busy_ = false;
  std::vector<std::jthread> helpers_;  // Started by the first work that has several parts.
};

// $OMP_NUM_THREADS, by which batch scripts give any program its threads, or else `cores`.
int threads_for_cores(int cores);

}  // namespace weft
