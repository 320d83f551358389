#include "bench/transport_bench.hpp"

#include <cmath>
#include <set>

#include "exchange/candidates.hpp"
#include "exchange/tuning.hpp"
#include "runtime/engine.hpp"

namespace weft {
namespace {

// As across the faces of a periodic cube of ranks.
MessagePlan halo_plan(const Communicator& ranks, std::size_t bytes) {
  const auto side = static_cast<int>(std::lround(std::cbrt(ranks.size())));
  std::set<int> neighbours;
  for (const int distance : {1, side, side * side}) {
    neighbours.insert((ranks.rank() + distance) % ranks.size());
    neighbours.insert((ranks.rank() + ranks.size() - distance) % ranks.size());
  }
  MessagePlan plan;
  for (const int rank : neighbours) plan.sends.push_back({rank, bytes});
  plan.receives = plan.sends;
  return plan;
}

}  // namespace

std::vector<TransportTimes> time_transports(Engine& engine) {
  if (engine.ranks.size() == 1) return {};
  const std::vector<const TransportKind*> kinds = candidates_of(engine).kinds;
  std::vector<TransportTimes> all;
  for (const std::size_t bytes : {64, 8 << 10, 1 << 20}) {
    const MessagePlan plan = halo_plan(engine.ranks, bytes);
    tune_transport(engine, plan, kinds);
    all.push_back({static_cast<int>(plan.sends.size()), bytes, engine.tuner.comparisons().back()});
  }
  return all;
}

}  // namespace weft
