#include "grids/sweeps/runner.hpp"

#include <algorithm>

namespace weft::grids {
namespace {

constexpr Index fewest_points_per_thread = 8192;
// Output times can ask for any number of steps at a time, and each number has its plan.
constexpr std::size_t most_plans = 32;

class PassWorker final : public Worker {
 public:
  PassWorker(std::span<const Pass> passes, const Traversal& traversal, Style style)
      : passes_(passes), passes_per_tile_(traversal.passes_per_tile), style_(style) {
    if (!traversal.fetches_ahead) return;
    for (int number = 0; const Pass& pass : passes) {
      if (number++ % passes_per_tile_ == 0) cached_.emplace_back();
      for (const double* array :
           std::span(pass.arguments.arrays, pass.sweep->source().arrays.size())) {
        if (std::ranges::count(cached_.back(), array) == 0) cached_.back().push_back(array);
      }
    }
  }

  void sweep(int pass, const Box& box, const kernel::ShareAhead& share) override {
    kernel::ArraysAhead ahead{share, nullptr, 0};
    if (!cached_.empty()) {
      const std::vector<const double*>& arrays = cached_[pass / passes_per_tile_];
      ahead = {share, arrays.data(), static_cast<int>(arrays.size())};
    }
    passes_[pass].sweep->run(passes_[pass], box, style_, ahead);
  }
  void start_halos(int pass) override { passes_[pass].sweep->halo()->start(passes_[pass].outputs); }
  void finish_halos(int pass) override {
    passes_[pass].sweep->halo()->finish(passes_[pass].outputs);
  }

 private:
  std::span<const Pass> passes_;
  int passes_per_tile_;
  Style style_;
  std::vector<std::vector<const double*>> cached_;  // The arrays of passes that share tiles.
};

}  // namespace

int Runner::threads() const {
  const Device& device = *store_.engine().device;
  if (device.features().is_gpu()) return 1;
  return static_cast<int>(std::clamp<Index>(store_.block().box().count() / fewest_points_per_thread,
                                            1, device.threads()));
}

void Runner::run(std::span<const Pass> passes, const Traversal& traversal, Style style) {
  std::vector<PassOutline> outlines;
  for (const Pass& pass : passes) {
    pass.sweep->wait(style);
    outlines.push_back({pass.sweep->source().reach, pass.sweep->halo_widths()});
  }
  if (plans_.size() > most_plans) plans_.clear();
  PassWorker worker(passes, traversal, style);
  plans_.try_emplace({traversal, outlines}, store_.block(), outlines, traversal)
      .first->second.run(worker, store_.engine().device->pool());
}

Preparations::Preparations(Store& store, const std::vector<Assignments>& sweeps, Purpose purpose,
                           const Assignments& last) {
  for (const Assignments& assignments : sweeps) sweeps_.emplace_back(store, assignments, purpose);
  if (!last.empty()) sweeps_.emplace_back(store, last, purpose);
}

void Preparations::run(Runner& runner, double time, std::span<const double> parameters) {
  std::vector<Pass> passes;
  passes.reserve(sweeps_.size());
  for (Sweep& sweep : sweeps_) passes.push_back(sweep.bind(time, time, parameters));
  if (!passes.empty()) runner.run(passes);
}

}  // namespace weft::grids
