#include "exchange/peers.hpp"

#include <algorithm>

#include "ranks/kept.hpp"
#include "ranks/processors.hpp"

namespace weft {
namespace {

// The cores that any of a node's ranks may use.
double cores_of(const Communicator& node) {
  const std::vector<int> mine = allowed_processors();
  std::vector<std::int64_t> used(node.max(mine.back()) + 1);
  for (const int processor : mine) used[processor] = 1;
  node.reduce(used, Combine::max);
  return std::min(static_cast<double>(std::ranges::count(used, 1)), processor_quota());
}

}  // namespace

Node::Node(const Communicator& all)
    : group(all.on_this_node()),
      ranks(group->gather_to_all<int>(std::vector{all.rank()})),
      nodes(all.sum(group->is_root() ? 1 : 0)),
      is_oversubscribed(all.any(group->size() > cores_of(*group))) {}

int Node::position_of(int rank) const {
  const auto found = std::ranges::lower_bound(ranks, rank);
  return found != ranks.end() && *found == rank ? static_cast<int>(found - ranks.begin()) : -1;
}

const Node& node_of(const Communicator& ranks) {
  return kept<Node>(ranks, "node", [&] { return std::make_unique<Node>(ranks); });
}

}  // namespace weft
