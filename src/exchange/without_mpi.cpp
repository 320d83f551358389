// Takes the place of route_mpi.cpp and transports/ in a build without MPI, which has one rank.
#include <array>
#include <cstring>

#include "exchange/route.hpp"
#include "exchange/transports/kinds.hpp"
#include "exchange/transports/peers.hpp"

namespace weft {

bool TransportKind::competes_unnamed() const { return safe == Safe::everywhere; }

// A rank that is alone has no neighbours, so no transport is ever made.
std::span<const TransportKind> transport_kinds() {
  static constexpr std::array kinds{TransportKind{.name = "none"}};
  return kinds;
}

Node::Node(const Communicator& /*all*/) : ranks{0} {}

Node::~Node() = default;

int Node::position_of(int rank) const { return rank == ranks.front() ? 0 : -1; }

const Node& node_of(const Communicator& ranks) {
  static const Node alone(ranks);
  return alone;
}

std::vector<std::uint64_t> Route::swap_counts(const std::vector<std::uint64_t>& sent) const {
  return sent;
}

void Route::transfer(const void* from, std::span<const Batch> sent, void* to,
                     std::span<const Batch> /*received*/, std::size_t record_bytes) const {
  if (!sent.empty() && record_bytes > 0) std::memcpy(to, from, sent.front().count * record_bytes);
}

}  // namespace weft
