#include "exchange/transports/peers.hpp"

#include <mpi.h>

#include <algorithm>

#include "exchange/point_to_point.hpp"
#include "ranks/kept.hpp"
#include "ranks/processors.hpp"

namespace weft {
namespace {

// The cores that any of a node's ranks may use.
double cores_of(MPI_Comm node) {
  const std::vector<int> mine = allowed_processors();
  int last = mine.back();
  MPI_Allreduce(MPI_IN_PLACE, &last, 1, MPI_INT, MPI_MAX, node);
  std::vector<int> used(last + 1);
  for (const int processor : mine) used[processor] = 1;
  MPI_Allreduce(MPI_IN_PLACE, used.data(), last + 1, MPI_INT, MPI_MAX, node);
  return std::min(static_cast<double>(std::ranges::count(used, 1)), processor_quota());
}

}  // namespace

void swap_records(const void* told, std::span<const Message> listeners, void* heard,
                  std::span<const Message> speakers, std::size_t record_bytes,
                  const Communicator& ranks) {
  MPI_Comm group = MPI_Comm_f2c(ranks.handle());
  std::vector<MPI_Request> requests;
  for (std::size_t i = 0; i < speakers.size(); ++i) {
    post_message(MPI_Irecv, static_cast<std::byte*>(heard) + i * record_bytes, record_bytes,
                 speakers[i].rank, group, requests);
  }
  for (std::size_t i = 0; i < listeners.size(); ++i) {
    post_message(MPI_Isend, static_cast<const std::byte*>(told) + i * record_bytes, record_bytes,
                 listeners[i].rank, group, requests);
  }
  wait_for_all(requests);
}

// MPICH turns to its network only for a communicator of several ranks, and only if it finds
// nothing.
void let_others_progress() {
  constexpr int unused_tag = 32766;
  int found = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, unused_tag, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

Node::Node(const Communicator& all) {
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_Comm_f2c(all.handle()), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &group);
  handle = MPI_Comm_c2f(group);
  int size = 0;
  MPI_Comm_size(group, &size);
  ranks.resize(size);
  const int own = all.rank();
  MPI_Allgather(&own, 1, MPI_INT, ranks.data(), 1, MPI_INT, group);
  nodes = all.sum(ranks.front() == own ? 1 : 0);
  is_oversubscribed = all.any(size > cores_of(group));
}

Node::~Node() {
  if (MpiSession::has_ended()) return;
  MPI_Comm group = MPI_Comm_f2c(handle);
  MPI_Comm_free(&group);
}

int Node::position_of(int rank) const {
  const auto found = std::ranges::lower_bound(ranks, rank);
  return found != ranks.end() && *found == rank ? static_cast<int>(found - ranks.begin()) : -1;
}

const Node& node_of(const Communicator& ranks) {
  return kept<Node>(ranks, "node", [&] { return std::make_unique<Node>(ranks); });
}

}  // namespace weft
