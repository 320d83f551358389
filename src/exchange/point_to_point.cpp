// The messages of routes and of the transports' set-up, over MPI.
#include "exchange/point_to_point.hpp"

#include <utility>

#include "exchange/peers.hpp"
#include "exchange/route.hpp"

namespace weft {

// Only ranks that have records for each other talk (Hoefler, Siebert & Lumsdaine 2010). A rank
// joins the barrier once its counts have been received, so when that ends, all have been.
std::vector<std::uint64_t> Route::swap_counts(const std::vector<std::uint64_t>& sent) const {
  if (ranks_.size() == 1) return sent;
  constexpr int tag = 32767;  // The highest that every MPI has. No other message uses it.
  MPI_Comm group = MPI_Comm_f2c(ranks_.handle());
  std::vector<MPI_Request> sends;
  for (int rank = 0; rank < ranks_.size(); ++rank) {
    if (sent[rank] == 0) continue;
    MPI_Issend(&sent[rank], 1, MPI_UINT64_T, rank, tag, group, &sends.emplace_back());
  }

  std::vector<std::uint64_t> received(sent.size());
  const auto receive_until_done = [&](std::span<MPI_Request> requests) {
    for (int done = 0; done == 0;) {
      int arrived = 0;
      MPI_Status from;
      MPI_Iprobe(MPI_ANY_SOURCE, tag, group, &arrived, &from);
      if (arrived != 0) {
        MPI_Recv(&received[from.MPI_SOURCE], 1, MPI_UINT64_T, from.MPI_SOURCE, tag, group,
                 MPI_STATUS_IGNORE);
      }
      MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
    }
  };
  receive_until_done(sends);
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(group, &barrier);
  receive_until_done({&barrier, 1});
  ranks_.barrier();  // Else the next route's counts could reach a rank that is still listening.
  return received;
}

void swap_messages(const void* from, std::span<const Message> sends, void* to,
                   std::span<const Message> receives, int group) {
  std::vector<MPI_Request> requests;
  for (auto* next = static_cast<std::byte*>(to); const auto& [rank, bytes] : receives) {
    post_message(MPI_Irecv, std::exchange(next, next + bytes), bytes, rank, MPI_Comm_f2c(group),
                 requests);
  }
  for (const auto* next = static_cast<const std::byte*>(from); const auto& [rank, bytes] : sends) {
    post_message(MPI_Isend, std::exchange(next, next + bytes), bytes, rank, MPI_Comm_f2c(group),
                 requests);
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

}  // namespace weft
