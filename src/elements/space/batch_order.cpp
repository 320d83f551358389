#include "elements/space/batch_order.hpp"

#include <algorithm>
#include <list>

namespace weft {
namespace {

struct Worker {
  std::list<int> waiting;
  std::list<int>::iterator next;
  std::vector<int> run;
};

}  // namespace

BatchOrder order_batches(Device& device, const std::vector<int>& batches, int workers,
                         const std::vector<std::vector<int>>& corners, Index nodes) {
  const std::size_t count = std::min<std::size_t>(workers, batches.size());
  std::vector<Worker> busy(count);
  for (std::size_t i = 0; i < batches.size(); ++i) {
    busy[i * count / batches.size()].waiting.push_back(batches[i]);
  }

  std::vector<const Worker*> claims;
  const auto claim = [&](int batch, const Worker& worker) {
    if (corners.empty()) return true;
    const auto is_free = [&](int node) {
      return claims[node] == nullptr || claims[node] == &worker;
    };
    if (!std::ranges::all_of(corners[batch], is_free)) return false;
    for (const int node : corners[batch]) claims[node] = &worker;
    return true;
  };
  // False if the worker has batches, but all of them touch another's.
  const auto extend_run = [&](Worker& worker) {
    while (worker.next != worker.waiting.end() && !claim(*worker.next, worker)) ++worker.next;
    if (worker.next == worker.waiting.end()) return worker.waiting.empty();
    worker.run.push_back(*worker.next);
    worker.next = worker.waiting.erase(worker.next);
    return true;
  };

  BatchOrder batch_order;
  std::vector<int> run_starts{0};
  std::vector<int> order;
  const auto is_done = [](const Worker& worker) { return worker.waiting.empty(); };
  while (!busy.empty()) {
    claims.assign(nodes, nullptr);
    for (Worker& worker : busy) worker.next = worker.waiting.begin();
    // The runs grow in step, and stop together, so that no worker idles.
    for (bool growing = true; growing && !std::ranges::all_of(busy, is_done);) {
      for (Worker& worker : busy) growing &= extend_run(worker);
    }
    for (Worker& worker : busy) {
      if (worker.run.empty()) continue;
      order.insert(order.end(), worker.run.begin(), worker.run.end());
      run_starts.push_back(static_cast<int>(order.size()));
      worker.run.clear();
    }
    batch_order.stage_starts.push_back(static_cast<int>(run_starts.size()) - 1);
    std::erase_if(busy, is_done);
  }
  batch_order.run_starts = Buffer<int>(device, run_starts);
  batch_order.batches = Buffer<int>(device, order);
  return batch_order;
}

}  // namespace weft
