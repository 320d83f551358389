// The protocol of one put for each neighbour, whose arrival is the signal, over any network that
// gives the target a notice of a put.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "exchange/transport.hpp"

namespace weft {

// One plan's own queues, and its registered memory. A failure is a std::runtime_error.
class Port {
 public:
  struct Address {
    std::array<char, 256> name{};
    std::uint64_t key = 0;
    std::uint64_t base = 0;  // Of the memory, for a put.
  };
  struct Limits {
    std::size_t bytes = 0;  // Of one put.
    std::uint64_t highest_tag = 0;
    int lanes = 1;              // It may have fewer than were asked for.
    bool needs_polling = true;  // Its puts move only within calls of `is_drained`.
  };
  struct Put {
    std::size_t peer = 0;  // In the order of connecting.
    std::size_t from = 0;  // Bytes into this port's memory.
    std::size_t to = 0;    // And into the peer's.
    std::size_t bytes = 0;
    std::uint64_t tag = 0;
    std::size_t buffer = 0;  // Which of two it is read from.
  };

  Port() = default;
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;
  virtual ~Port() = default;

  [[nodiscard]] virtual Address address() const = 0;
  [[nodiscard]] virtual Limits limits() const = 0;
  virtual void connect(const Address& peer) = 0;
  // False if there is no room for it yet. Threads may call this at once, each on its own lane.
  virtual bool try_put(int lane, const Put& put) = 0;
  // Moves puts along, and tells whether all have left that buffer.
  virtual bool is_drained(std::size_t buffer) = 0;
  // The tag of a put that has landed here.
  virtual std::optional<std::uint64_t> next_notice() = 0;
};

using OpenPort = std::function<std::unique_ptr<Port>(std::span<std::byte> memory, int lanes)>;

// Collective.
std::unique_ptr<Transport> make_noticed_puts(Engine& engine, const MessagePlan& plan,
                                             const OpenPort& open);

// Collective. Throws a SharedError unless puts get round a ring of the ranks.
void try_ports(Engine& engine, const OpenPort& open);

}  // namespace weft
