// Runs a series of passes over a block, with the halos between them.
#pragma once

#include <map>

#include "grids/sweeps/sweep.hpp"
#include "grids/sweeps/work_plan.hpp"

namespace weft::grids {

// Its members that run anything are collective, though ranks may differ in their traversals.
class Runner {
 public:
  explicit Runner(Store& store) : store_(store) {}

  // The threads that the block can keep busy.
  [[nodiscard]] int threads() const;

  void run(std::span<const Pass> passes, const Traversal& traversal, Style style);
  // One after another.
  void run(std::span<const Pass> passes) { run(passes, {.threads = threads()}, {}); }

 private:
  Store& store_;
  std::map<std::pair<Traversal, std::vector<PassOutline>>, WorkPlan> plans_;
};

// The sweeps for what a Planner has to store first, for work that is not tiled in time.
class Preparations {
 public:
  // `last` may use what they store.
  Preparations(Store& store, const std::vector<Assignments>& sweeps, Purpose purpose,
               const Assignments& last = {});
  void run(Runner& runner, double time, std::span<const double> parameters = {});

 private:
  std::deque<Sweep> sweeps_;
};

}  // namespace weft::grids
