#include "grids/sweeps/work_plan.hpp"

#include <algorithm>
#include <numeric>

namespace weft::grids {
namespace {

// Tasks that run ahead need others to turn to.
constexpr int trapezoids_per_free_thread = 2;
// A smaller one takes less time than the barriers around it, so the thread of the halos keeps it.
constexpr Index fewest_points_in_a_shared_frame = 4096;

bool are_within(const Box& a, const Box& b, const Triple& distance) {
  if (a.is_empty() || b.is_empty()) return false;
  for (int axis = 0; axis < 3; ++axis) {
    if (a.low[axis] >= b.high[axis] + distance[axis] ||
        b.low[axis] >= a.high[axis] + distance[axis])
      return false;
  }
  return true;
}

}  // namespace

WorkPlan::WorkPlan(const Block& block, std::span<const PassOutline> passes,
                   const Traversal& traversal)
    : passes_(passes.begin(), passes.end()), traversal_(traversal) {
  const bool is_split = block.is_split(0) || block.is_split(1) || block.is_split(2);
  const bool is_free = traversal.runs_ahead && traversal.threads > 1;
  TilingRequest request{
      .tile = traversal.tile,
      .threads = traversal.threads,
      .trapezoids = traversal.threads * (is_free ? trapezoids_per_free_thread : 1)};
  // The frame holds all points that are sent, and all that read halos which these passes change.
  for (const auto& [reach, halo] : passes) {
    request.halo = larger(request.halo, halo);
    longest_reach_ = larger(longest_reach_, reach);
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (request.halo[axis] > 0)
      request.halo[axis] = std::max(request.halo[axis], longest_reach_[axis]);
  }
  // With nothing to overlap and no cache to plan for, the frame may as well be everything.
  if (!is_split && traversal.passes_per_tile == 1 && traversal.tile == Triple{})
    request.trapezoids = 0;

  std::size_t earlier = 0;
  for (int first = 0; first < std::ssize(passes); first += traversal.passes_per_tile) {
    request.reach.clear();
    for (int pass = first;
         pass < std::min<Index>(first + traversal.passes_per_tile, std::ssize(passes)); ++pass) {
      request.reach.push_back(passes[pass].reach);
    }
    add_tiling(make_tiling(block, request), first, is_split);
    link(earlier);
    placed_.erase(placed_.begin(), placed_.begin() + static_cast<Index>(earlier));
    earlier = placed_.size();
  }
}

// While each pass's messages travel, a portion of every trapezoid is computed.
void WorkPlan::add_tiling(const Tiling& tiling, int first_pass, bool is_split) {
  const std::size_t first_piece = placed_.size();
  for (const Piece& piece : tiling.pieces)
    placed_.push_back({&pieces_.emplace_back(piece), first_pass, -1, -1});
  const auto add_pieces = [&](int wedges, int portion, int portions) {
    for (std::size_t k = first_piece; k < first_piece + tiling.pieces.size(); ++k) {
      if (placed_[k].piece->wedges == wedges) add_portion(placed_[k], portion, portions);
    }
    ++stage_;
  };

  const int passes = static_cast<int>(tiling.frame.size());
  for (int k = 0; k < passes; ++k) {
    const int pass = first_pass + k;
    const int first_task = static_cast<int>(tasks_.size());
    add_frame(tiling.frame[k], pass);
    const bool exchanges = passes_[pass].halo != Triple{};
    if (exchanges) {
      std::vector<int> needs(tasks_.size() - first_task);
      std::iota(needs.begin(), needs.end(), first_task);
      if (last_exchange_ >= 0) needs.push_back(last_exchange_);
      last_exchange_ = add({Kind::start_halos, pass}, std::move(needs));
      ++stage_;
    }
    if (is_split) add_pieces(0, k, passes);
    if (exchanges) {
      last_exchange_ = add({Kind::finish_halos, pass}, {last_exchange_});
      ++stage_;
    }
  }
  for (int wedges = is_split ? 1 : 0; wedges <= 3; ++wedges) add_pieces(wedges, 0, 1);
}

void WorkPlan::add_frame(const Boxes& boxes, int pass) {
  Index points = 0;
  for (const Box& box : boxes) points += box.count();
  for (const Box& box : boxes) {
    add_portion(placed_.emplace_back(Placed{&pieces_.emplace_back(Piece{{box}}), pass, -1, -1}), 0,
                1);
    if (last_exchange_ >= 0) tasks_.back().needs.push_back(last_exchange_);
    tasks_.back().stays_home = points < fewest_points_in_a_shared_frame;
  }
  ++stage_;
}

void WorkPlan::add_portion(Placed& placed, int portion, int portions) {
  const Index tiles = placed.piece->tiles();
  const int task =
      add({Kind::tiles, placed.pass, placed.piece, static_cast<int>(tiles * portion / portions),
           static_cast<int>(tiles * (portion + 1) / portions)});
  if (portion == 0) placed.first_task = task;
  if (portion > 0) tasks_.back().needs.push_back(placed.last_task);
  placed.last_task = task;
}

int WorkPlan::add(const Job& job, std::vector<int> needs) {
  jobs_.push_back(job);
  tasks_.push_back({stage_, std::move(needs), job.kind != Kind::tiles});
  return static_cast<int>(tasks_.size()) - 1;
}

// Every pass covers the block, so what a pass needs of older ones it gets through the one before.
void WorkPlan::link(std::size_t first_later) {
  if (!traversal_.runs_ahead) return;
  for (const Placed& later : std::span(placed_).subspan(first_later)) {
    for (const Placed& earlier : placed_) {
      if (&earlier != &later && follows(later, earlier))
        tasks_[later.first_task].needs.push_back(earlier.last_task);
    }
  }
}

bool WorkPlan::follows(const Placed& later, const Placed& earlier) const {
  const Boxes& before = earlier.piece->boxes;
  for (int pass = later.pass; const Box& box : later.piece->boxes) {
    const int k = pass - 1 - earlier.pass;
    if (k >= 0 && k < std::ssize(before) &&
        are_within(box, before[k], larger(passes_[pass - 1].reach, passes_[pass].reach))) {
      return true;
    }
    ++pass;
  }
  return false;
}

void WorkPlan::run_task(int task, Worker& worker) const {
  const Job& job = jobs_[task];
  if (job.kind == Kind::start_halos) worker.start_halos(job.pass);
  if (job.kind == Kind::finish_halos) worker.finish_halos(job.pass);
  for (int tile = job.first_tile; tile < job.last_tile; ++tile) {
    const Box ahead =
        tile + 1 < job.last_tile ? job.piece->new_in(tile + 1, longest_reach_) : Box{};
    const auto passes = static_cast<int>(job.piece->boxes.size());
    for (int k = 0; k < passes; ++k) {
      const Box box = job.piece->box_of(tile, k);
      if (!box.is_empty()) worker.sweep(job.pass + k, box, {ahead, k, passes});
    }
  }
}

void WorkPlan::run(Worker& worker, ThreadPool& pool) const {
  const auto work = [&](int task) { run_task(task, worker); };
  if (traversal_.runs_ahead) {
    run_when_ready(tasks_, pool, traversal_.threads, work);
  } else {
    run_in_stages(tasks_, pool, traversal_.threads, work);
  }
}

}  // namespace weft::grids
