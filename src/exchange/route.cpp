#include "exchange/route.hpp"

#include "exchange/peers.hpp"

namespace weft {

Route::Route(std::span<const int> destinations, const Communicator& ranks) : ranks_(ranks) {
  std::vector<std::uint64_t> sent(ranks.size());
  for (const int rank : destinations) ++sent[rank];
  const std::vector<std::uint64_t> received = swap_counts(sent);

  std::vector<std::size_t> next_slot(ranks.size());
  std::size_t departures = 0;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if (sent[rank] > 0) outgoing_.push_back({rank, sent[rank]});
    if (received[rank] > 0) incoming_.push_back({rank, received[rank]});
    next_slot[rank] = departures;
    departures += sent[rank];
    arrivals_ += received[rank];
  }
  slots_.reserve(destinations.size());
  for (const int rank : destinations) slots_.push_back(next_slot[rank]++);
}

void Route::transfer(const void* from, std::vector<Message> sent, void* to,
                     std::vector<Message> received, std::size_t record_bytes) const {
  for (Message& message : sent) message.bytes *= record_bytes;
  for (Message& message : received) message.bytes *= record_bytes;
  swap_messages(from, sent, to, received, ranks_.handle());
}

}  // namespace weft
