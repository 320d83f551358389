// Makes a transport of a protocol that knows only host memory.
#pragma once

#include <cstddef>
#include <memory>

#include "exchange/transport.hpp"

namespace weft {

// Where a round's messages go. `message` is a position in the plan's receives.
class Inbox {
 public:
  virtual ~Inbox() = default;
  // Copies or unpacks a message. `data` may be reused once this returns.
  virtual void deliver(std::size_t message, const std::byte* data) = 0;
  // Its place in the caller's buffer, from which it is delivered without a copy. Null on a GPU.
  [[nodiscard]] virtual std::byte* place_of(std::size_t message) = 0;
};

// Every rank calls these three in turn, once per round.
class Protocol {
 public:
  Protocol() = default;
  Protocol(const Protocol&) = delete;
  Protocol& operator=(const Protocol&) = delete;
  virtual ~Protocol() = default;

  // Gets ready to receive. On a GPU this comes well before `send`.
  virtual void expect() {}
  // `outgoing` holds the plan's sends end to end, and stays as it is until `receive` returns. Its
  // address may change between rounds. This may wait for others to end earlier rounds, and no more.
  virtual void send(const std::byte* outgoing) = 0;
  // Hands over each message as it arrives, and returns once it has no more need of `outgoing`.
  virtual void receive(Inbox& inbox) = 0;
};

// On the CPU the protocol sends straight from the caller's buffer.
std::unique_ptr<Transport> stage_through_host(Engine& engine, const MessagePlan& plan,
                                              std::unique_ptr<Protocol> protocol);

}  // namespace weft
