// Compiles a device's kernels in the background: each text once, and one per core at a time.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <semaphore>
#include <string>
#include <utility>

#include "base/timers.hpp"
#include "ranks/processors.hpp"

namespace weft {

template <class Binary>
class CompileQueue {
 public:
  class Job {
   public:
    Job(std::shared_future<Binary> binary, Timers& timers)
        : binary_(std::move(binary)), timers_(timers) {}

    // Throws what the compiler threw.
    const Binary& wait() {
      const auto timed = timers_.scope("compiling");
      awaited_ = true;
      return binary_.get();
    }

   private:
    friend CompileQueue;
    std::shared_future<Binary> binary_;
    Timers& timers_;
    bool awaited_ = false;
  };

  // `compile` is called on other threads.
  CompileQueue(std::function<Binary(const std::string&)> compile, Timers& timers)
      : compile_(std::move(compile)),
        timers_(timers),
        idle_cores_(std::ssize(allowed_processors())) {}
  CompileQueue(const CompileQueue&) = delete;
  CompileQueue& operator=(const CompileQueue&) = delete;
  ~CompileQueue() {
    closing_ = true;
    for (const auto& [text, job] : jobs_) job->binary_.wait();
  }

  std::shared_ptr<Job> start(const std::string& text) {
    if (const auto known = jobs_.find(text); known != jobs_.end()) return known->second;
    auto binary = std::async(std::launch::async, [this, text] {
      idle_cores_.acquire();
      const std::shared_ptr<void> turn(nullptr, [this](void*) { idle_cores_.release(); });
      return closing_ ? Binary{} : compile_(text);
    });
    return jobs_[text] = std::make_shared<Job>(std::move(binary), timers_);
  }

  // Waits for every job, and throws the first failure that has not been thrown yet.
  void finish() {
    for (const auto& [text, job] : jobs_) {
      if (!job->awaited_) job->wait();
    }
  }

 private:
  std::function<Binary(const std::string&)> compile_;
  Timers& timers_;
  std::counting_semaphore<> idle_cores_;
  std::atomic<bool> closing_ = false;
  std::map<std::string, std::shared_ptr<Job>> jobs_;  // By their text.
};

}  // namespace weft
