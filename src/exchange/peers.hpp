// What routes and transports need to set themselves up and to wait for each other.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "exchange/transport.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// Where each message starts in its buffer, and then where the last one ends.
inline std::vector<std::size_t> offsets_of(std::span<const Message> messages) {
  std::vector<std::size_t> offsets{0};
  for (const Message& message : messages) offsets.push_back(offsets.back() + message.bytes);
  return offsets;
}

// The more of what this rank sends and what it receives.
inline std::size_t bytes_one_way(const MessagePlan& plan) {
  return std::max(offsets_of(plan.sends).back(), offsets_of(plan.receives).back());
}

// An error is on its way up, perhaps on this rank alone.
inline bool is_unwinding() { return std::uncaught_exceptions() > 0; }

// Sends and receives, and waits for both. Each buffer holds its messages end to end. `group` is a
// communicator's handle.
void swap_messages(const void* from, std::span<const Message> sends, void* to,
                   std::span<const Message> receives, int group);

// Collective. Gives told[i] to the rank of listeners[i], and returns a record from each speaker.
// So tell(addresses, plan.receives, plan.sends, ranks) gives each sender the address to write to.
template <class T>
std::vector<T> tell(const std::vector<T>& told, std::vector<Message> listeners,
                    std::vector<Message> speakers, const Communicator& ranks) {
  static_assert(std::is_trivially_copyable_v<T>);
  std::vector<T> heard(speakers.size());
  for (Message& message : listeners) message.bytes = sizeof(T);
  for (Message& message : speakers) message.bytes = sizeof(T);
  swap_messages(told.data(), listeners, heard.data(), speakers, ranks.handle());
  return heard;
}

// Collective.
template <class T>
T from_root(T value, const Communicator& ranks) {
  static_assert(std::is_trivially_copyable_v<T>);
  std::string bytes(reinterpret_cast<const char*>(&value), sizeof value);
  ranks.broadcast(bytes);
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

// A count of rounds, which one rank advances and another watches.
inline std::atomic_ref<std::uint64_t> counter_at(std::byte* place) {
  return std::atomic_ref(*reinterpret_cast<std::uint64_t*>(place));
}

// Lets MPI move other plans' messages, and give up the core if it is set to.
void let_others_progress();

// Any wait outside MPI must go through this, or a peer that waits inside MPI could starve.
template <class Condition>
void wait_until(const Condition& is_met) {
  constexpr int polls_between_calls = 64;
  for (int polls = 1; !is_met(); ++polls) {
    if (polls % polls_between_calls == 0) let_others_progress();
  }
}

// Which ranks share memory with this one.
struct Node {
  explicit Node(const Communicator& all);

  std::shared_ptr<const Communicator> group;
  std::vector<int> ranks;  // Their numbers among all, ascending.
  // Of the whole group, and the same on all its ranks:
  int nodes = 1;
  bool is_oversubscribed = false;  // Some node has more ranks than cores.

  // A rank's number within the node, or -1 if it is elsewhere.
  [[nodiscard]] int position_of(int rank) const;
};

// Collective the first time.
const Node& node_of(const Communicator& ranks);

}  // namespace weft
