// Turns a series of passes over a block into tasks, with their stages and their dependencies.
#pragma once

#include <deque>

#include "grids/sweeps/ahead.kernel.hpp"
#include "grids/sweeps/tiling.hpp"
#include "runtime/task_graph.hpp"

namespace weft::grids {

struct PassOutline {
  Triple reach{};
  Triple halo{};

  auto operator<=>(const PassOutline&) const = default;
};

// How to go through the passes. None of it changes the answer.
struct Traversal {
  int passes_per_tile = 1;
  Triple tile{};  // Zero for an axis that is not cut.
  int threads = 1;
  bool runs_ahead = false;     // Tasks start when they can, and not stage by stage.
  bool fetches_ahead = false;  // Each tile asks the caches for what the next brings in.

  auto operator<=>(const Traversal&) const = default;
};

// What does the work.
class Worker {
 public:
  virtual ~Worker() = default;
  virtual void sweep(int pass, const Box& box, const kernel::ShareAhead& ahead) = 0;
  virtual void start_halos(int pass) = 0;
  virtual void finish_halos(int pass) = 0;
};

class WorkPlan {
 public:
  WorkPlan(const Block& block, std::span<const PassOutline> passes, const Traversal& traversal);
  WorkPlan(const WorkPlan&) = delete;
  WorkPlan& operator=(const WorkPlan&) = delete;

  [[nodiscard]] const TaskGraph& tasks() const { return tasks_; }
  void run_task(int task, Worker& worker) const;
  void run(Worker& worker, ThreadPool& pool) const;

 private:
  enum class Kind : std::uint8_t { tiles, start_halos, finish_halos };
  struct Job {
    Kind kind = Kind::tiles;
    int pass = 0;  // The first.
    const Piece* piece = nullptr;
    int first_tile = 0;
    int last_tile = 0;
  };
  // A piece, with the tasks that begin and end it.
  struct Placed {
    const Piece* piece;
    int pass;
    int first_task;
    int last_task;
  };

  void add_tiling(const Tiling& tiling, int first_pass, bool is_split);
  void add_frame(const Boxes& boxes, int pass);
  void add_portion(Placed& placed, int portion, int portions);
  int add(const Job& job, std::vector<int> needs = {});
  void link(std::size_t first_later);
  [[nodiscard]] bool follows(const Placed& later, const Placed& earlier) const;

  std::vector<PassOutline> passes_;
  Traversal traversal_;
  std::deque<Piece> pieces_;
  std::vector<Placed> placed_;
  TaskGraph tasks_;
  std::vector<Job> jobs_;
  Triple longest_reach_{};
  int stage_ = 0;
  int last_exchange_ = -1;
};

}  // namespace weft::grids
