// The protocol of a put, a signal and an acknowledgement for each pair, over any one-sided library.
#pragma once

#include <cstdint>

#include "exchange/peers.hpp"
#include "exchange/transports/mailboxes.hpp"

namespace weft {

// At least Mailboxes::bytes_for the plan, zeroed on every rank. Places are bytes into it.
class OneSidedMemory {
 public:
  OneSidedMemory() = default;
  OneSidedMemory(const OneSidedMemory&) = delete;
  OneSidedMemory& operator=(const OneSidedMemory&) = delete;
  virtual ~OneSidedMemory() = default;

  [[nodiscard]] virtual std::byte* data() const = 0;
  [[nodiscard]] virtual std::size_t displacement() const { return 0; }
  // True if it also raises the box's count of landed rounds to `round`, as some libraries can.
  virtual bool put(const std::byte* from, const Mailboxes::Outbox& box, std::uint64_t round) = 0;
  // Lands after all earlier puts to that rank. `value` stays as it is until `complete`.
  virtual void signal(const std::uint64_t& value, int rank, std::size_t place) = 0;
  // Returns once all that was sent to that rank has landed.
  virtual void complete(int rank) = 0;
  [[nodiscard]] virtual std::uint64_t count_at(std::size_t place) const {
    return counter_at(data() + place).load(std::memory_order_acquire);
  }
  // Orders this rank's own reads with others' puts.
  virtual void synchronize() {}
};

// Collective.
std::unique_ptr<Transport> make_counted_puts(Engine& engine, const MessagePlan& plan,
                                             std::unique_ptr<OneSidedMemory> memory);

}  // namespace weft
