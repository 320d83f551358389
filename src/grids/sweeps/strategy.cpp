#include "grids/sweeps/strategy.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

namespace weft::grids {
namespace {

using Names = std::vector<std::string>;

// A box should take far longer than the call that computes it.
constexpr int fewest_points_in_a_box = 4096;
// A thread's arrays up to this size stay in its cache anyway.
constexpr double cached_bytes = 0x1p19;
// Only a tile that stays in a core's own cache gains by fetching the next one into it.
constexpr double private_cache_bytes = 0x1p20;
constexpr int deepest = 1024;

// The variants, by name.
struct Selection {
  std::string depth;
  std::string tile;
  std::string schedule = "fork_join";
};

// The number that a name begins with, or zero.
int number_in(const std::string& name) {
  int number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return number;
}

// The bytes that a tile's name gives, or zero.
double room_of(const std::string& name) {
  return name.ends_with('B') ? number_in(name) * (name.ends_with("MB") ? 0x1p20 : 0x1p10) : 0;
}

// The first stays, as the reference.
Names with_last(Names names, const std::string& usual) {
  names.erase(std::remove(names.begin() + 1, names.end(), usual), names.end());
  names.push_back(usual);
  return names;
}

class Chooser {
 public:
  Chooser(Store& store, const Steppable& steppable)
      : engine_(store.engine()),
        block_(store.block()),
        steppable_(steppable),
        dimension_(store.grid().dimension),
        threads_(Runner(store).threads()),
        is_gpu_(engine_.device->features().is_gpu()),
        points_(static_cast<double>(store.grid().points()) / engine_.ranks.size()) {
    for (const Sweep* sweep : steppable.sweeps) {
      const int reach = std::ranges::max(sweep->source().reach);
      reach_ = std::max(reach_, reach);
      lean_ += std::max(reach, reach > 0 ? store.grid().column() : 1);
    }
  }

  Strategy choose() {
    // A tile leans so far from its first pass to its last; further, it outgrows the cache.
    const int usual_lean = std::array{32, 16, 16}[dimension_ - 1];
    const bool is_cached = bytes() / engine_.ranks.min(engine_.device->threads()) <= cached_bytes;
    const int usual_depth =
        static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(1, usual_lean / lean_))));
    Names depths{"none"};
    // A last stage overwrites what it has just read, which streaming makes several times slower.
    if (steppable_.sweeps.size() == 1 || engine_.tuner.pin_of("depth") == "streamed")
      depths.emplace_back("streamed");
    for (int depth = std::max(1, usual_depth / 2); depth <= 2 * usual_depth; depth *= 2) {
      if (depth * std::ssize(steppable_.sweeps) > 1) depths.push_back(std::to_string(depth));
    }
    Names tiles{"16MB", "4MB", "1MB", "256kB", "32kB"};
    if (dimension_ == 3) tiles.pop_back();
    if (is_gpu_) tiles = {"1", "2", "4"};

    selection_ = {is_gpu_ || is_cached ? "none" : std::to_string(usual_depth),
                  is_gpu_ ? "2" : std::array{"256kB", "4MB", "4MB"}[dimension_ - 1]};
    trial_steps_ = is_gpu_ ? 1 : usual_depth;
    decide("tile", &Selection::tile, tiles, true);
    trial_steps_ = is_gpu_ ? 1 : 2 * usual_depth;
    decide("depth", &Selection::depth, depths, !is_gpu_);
    trial_steps_ = 2 * std::clamp(number_in(selection_.depth), 1, usual_depth);
    decide("schedule", &Selection::schedule, {"tasks"},
           !is_gpu_ && engine_.ranks.max(threads_) > 1);
    if (has_run_) steppable_.reset();
    return strategy_of(selection_);
  }

 private:
  [[nodiscard]] double bytes() const { return points_ * steppable_.arrays * sizeof(double); }

  void decide(const std::string& name, std::string Selection::* variant, Names names,
              bool matters) {
    // Any whole number may be pinned.
    const std::string pin = engine_.tuner.pin_of(name);
    const bool is_number = pin == std::to_string(number_in(pin)) && number_in(pin) > 0 &&
                           (name != "depth" || number_in(pin) <= deepest);
    if (name != "schedule" && is_number && std::ranges::count(names, pin) == 0)
      names.push_back(pin);

    Choice choice{.family = name,
                  .name = name,
                  .problem = fmt::format("{} {} {}", selection_.depth, selection_.tile,
                                         std::lround(2 * std::log2(bytes()))),
                  .variants = with_last(std::move(names), selection_.*variant),
                  .work = matters ? bytes() / 40 : 0,
                  .tolerance = is_gpu_ ? 1e-12 : 0};
    for (const Sweep* sweep : steppable_.sweeps) choice.problem += sweep->source().text;
    choice.prepare = [&](std::size_t index) {
      Selection tried = selection_;
      tried.*variant = choice.variants[index];
      return trial_of(strategy_of(tried));
    };
    selection_.*variant = choice.variants[engine_.tuner.choose(choice)];
  }

  Trial trial_of(const Strategy& strategy) {
    for (Sweep* sweep : steppable_.sweeps) sweep->prepare(strategy.style);
    const auto run = [this, strategy] {
      has_run_ = true;
      steppable_.advance(strategy, trial_steps_);
    };
    const auto result = [this, run] {
      steppable_.reset();
      run();
      return steppable_.checksums();
    };
    const auto wait = [this, strategy] {
      for (Sweep* sweep : steppable_.sweeps) sweep->wait(strategy.style);
    };
    return {run, result, wait};
  }

  [[nodiscard]] Strategy strategy_of(const Selection& selection) const {
    if (is_gpu_) return {.style = {.column = std::min(number_in(selection.tile), 16)}};
    const int depth = number_in(selection.depth);
    return {depth,
            {.passes_per_tile = std::max(1, depth * static_cast<int>(steppable_.sweeps.size())),
             .tile = tile_of(selection.tile, depth),
             .threads = threads_,
             .runs_ahead = selection.schedule == "tasks",
             .fetches_ahead = depth > 0 && room_of(selection.tile) <= private_cache_bytes},
            {.streams = selection.depth == "streamed"}};
  }

  // The wavefront moves along the last axis. Its width is along the one before, and is what the
  // name says: so many points, or as many as make it fill so many bytes.
  [[nodiscard]] Triple tile_of(const std::string& name, int depth) const {
    const int last = dimension_ - 1;
    const int across = std::max(0, last - 1);
    const double row = dimension_ == 3 ? block_.size(0) : 1;
    int width = number_in(name);
    int thickness = width;
    if (const double room = room_of(name); room > 0) {
      if (bytes() / threads_ <= std::max(room, cached_bytes)) return {};
      const int layers = dimension_ == 1 ? 1 : depth * lean_ + 2 * reach_ + 1;
      width =
          std::max(dimension_ == 3 ? 4 : 128,
                   static_cast<int>(room / (row * layers * steppable_.arrays * sizeof(double))));
      // Tiles of equal width leave no sliver.
      const int size = std::max(1, block_.size(across));
      width = (size - 1) / ((size - 1) / width + 1) + 1;
      thickness = std::clamp(static_cast<int>(fewest_points_in_a_box / (row * width + 1)), 1, 4);
    }
    Triple tile{};
    tile[last] = depth > 0 ? thickness : 0;
    tile[across] = width;
    return tile;
  }

  Engine& engine_;
  const Block& block_;
  const Steppable& steppable_;
  int dimension_;
  int threads_;
  bool is_gpu_;
  double points_;  // On each rank.
  int reach_ = 0;
  int lean_ = 0;  // Of one step.
  int trial_steps_ = 1;
  Selection selection_;
  bool has_run_ = false;
};

}  // namespace

Strategy choose_strategy(Store& store, const Steppable& steppable) {
  return Chooser(store, steppable).choose();
}

}  // namespace weft::grids
