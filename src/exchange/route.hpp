// Sends records, in any number, to chosen ranks, and carries replies back.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "exchange/transport.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// The way from each of this rank's records to its destination, for any number of trips.
// A record is `width` consecutive values. The constructor, send and reply are collective.
class Route {
 public:
  Route(std::span<const int> destinations, const Communicator& ranks);

  // Takes a record per destination. Returns those that arrive, by rank and then in the order sent.
  template <class T>
  [[nodiscard]] std::vector<T> send(const std::vector<T>& records, std::size_t width = 1) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> sorted(slots_.size() * width);
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      std::copy_n(records.data() + i * width, width, sorted.data() + slots_[i] * width);
    }
    std::vector<T> arrived(arrivals_ * width);
    transfer(sorted.data(), outgoing_, arrived.data(), incoming_, width * sizeof(T));
    return arrived;
  }

  // Takes an answer per arrival. Returns the answers to this rank's records, in their order.
  template <class T>
  [[nodiscard]] std::vector<T> reply(const std::vector<T>& answers, std::size_t width = 1) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> sorted(slots_.size() * width);
    transfer(answers.data(), incoming_, sorted.data(), outgoing_, width * sizeof(T));
    std::vector<T> replies(sorted.size());
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      std::copy_n(sorted.data() + slots_[i] * width, width, replies.data() + i * width);
    }
    return replies;
  }

 private:
  // From how many records go to each rank, how many come from each.
  [[nodiscard]] std::vector<std::uint64_t> swap_counts(
      const std::vector<std::uint64_t>& sent) const;
  void transfer(const void* from, std::vector<Message> sent, void* to,
                std::vector<Message> received, std::size_t record_bytes) const;

  Communicator ranks_;
  std::vector<std::size_t> slots_;  // Each record's position once sorted by destination.
  // For records of one byte.
  std::vector<Message> outgoing_;
  std::vector<Message> incoming_;
  std::size_t arrivals_ = 0;
};

// A single trip.
template <class T>
std::vector<T> route(const std::vector<T>& records, std::span<const int> destinations,
                     const Communicator& ranks) {
  return Route(destinations, ranks).send(records);
}

// Items 0 to total - 1 dealt out in consecutive, nearly equal blocks, one per rank.
struct Blocks {
  std::int64_t total = 0;
  int ranks = 1;

  // first(ranks) is total.
  [[nodiscard]] std::int64_t first(int rank) const {
    return total / ranks * rank + std::min<std::int64_t>(rank, total % ranks);
  }
  [[nodiscard]] int rank_of(std::int64_t item) const {
    const std::int64_t least = total / ranks;
    const std::int64_t longer = total % ranks;
    return static_cast<int>(item < longer * (least + 1) ? item / (least + 1)
                                                        : (item - longer) / least);
  }
};

}  // namespace weft
