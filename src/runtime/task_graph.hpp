// Runs tasks on the host's threads, in stages or each as soon as it can.
#pragma once

#include <functional>
#include <vector>

#include "runtime/thread_pool.hpp"

namespace weft {

struct Task {
  int stage = 0;
  std::vector<int> needs;  // Tasks of earlier stages.
  // It runs on the calling thread, as messages between ranks must.
  bool stays_home = false;
};

// The tasks are in order of stage. Once `work` has thrown, those of later stages are skipped and
// that is rethrown.
using TaskGraph = std::vector<Task>;

// Fork-join: all threads finish one stage before any starts the next.
void run_in_stages(const TaskGraph& tasks, ThreadPool& pool, int threads,
                   const std::function<void(int)>& work);
// A free thread takes the first task whose needs are met.
void run_when_ready(const TaskGraph& tasks, ThreadPool& pool, int threads,
                    const std::function<void(int)>& work);

}  // namespace weft
