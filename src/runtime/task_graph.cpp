#include "runtime/task_graph.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <set>

namespace weft {
namespace {

// A task that fails must still be seen to finish, or those who wait for it would wait for ever.
class Guarded {
 public:
  explicit Guarded(const std::function<void(int)>& work) : work_(work) {}

  void operator()(int task) {
    try {
      if (!has_failed_) work_(task);
    } catch (...) {
      if (!has_failed_.exchange(true)) failure_ = std::current_exception();
    }
  }
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  const std::function<void(int)>& work_;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
};

class ReadyTasks {
 public:
  explicit ReadyTasks(const TaskGraph& tasks)
      : tasks_(tasks), followers_(tasks.size()), left_(tasks.size()) {
    for (int task = 0; task < std::ssize(tasks); ++task) {
      unmet_.push_back(tasks[task].needs.size());
      for (const int need : tasks[task].needs) followers_[need].push_back(task);
      if (unmet_.back() == 0) ready_.insert(task);
    }
  }

  // Waits for one, or gives -1 once all are done.
  int take(bool is_home) {
    std::unique_lock lock(mutex_);
    while (left_ > 0) {
      const auto next = std::ranges::find_if(
          ready_, [&](int task) { return is_home || !tasks_[task].stays_home; });
      if (next != ready_.end()) return ready_.extract(next).value();
      changed_.wait(lock);
    }
    return -1;
  }

  void finish(int task) {
    const std::scoped_lock lock(mutex_);
    --left_;
    for (const int follower : followers_[task]) {
      if (--unmet_[follower] == 0) ready_.insert(follower);
    }
    changed_.notify_all();
  }

 private:
  const TaskGraph& tasks_;
  std::vector<std::vector<int>> followers_;
  std::vector<std::size_t> unmet_;
  std::set<int> ready_;
  std::size_t left_;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace

void run_in_stages(const TaskGraph& tasks, ThreadPool& pool, int threads,
                   const std::function<void(int)>& work) {
  for (int first = 0, last = 0; first < std::ssize(tasks); first = last) {
    int parts = 1;
    // A thread keeps to the same places from stage to stage, and so to the same data.
    const auto part_of = [&](int task) {
      return tasks[task].stays_home ? 0 : (task - first) % threads;
    };
    for (; last < std::ssize(tasks) && tasks[last].stage == tasks[first].stage; ++last) {
      parts = std::max(parts, part_of(last) + 1);
    }
    pool.share_out(parts, [&](int part) {
      for (int task = first; task < last; ++task) {
        if (part_of(task) == part) work(task);
      }
    });
  }
}

void run_when_ready(const TaskGraph& tasks, ThreadPool& pool, int threads,
                    const std::function<void(int)>& work) {
  if (threads == 1) return run_in_stages(tasks, pool, threads, work);
  Guarded guarded(work);
  ReadyTasks ready(tasks);
  pool.share_out(threads, [&](int part) {
    for (int task = 0; (task = ready.take(part == 0)) >= 0; ready.finish(task)) guarded(task);
  });
  guarded.rethrow();
}

}  // namespace weft
