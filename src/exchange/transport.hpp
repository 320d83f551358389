// Carries the messages of a fixed plan between device buffers on different ranks.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace weft {

struct Engine;

struct Message {
  int rank = 0;  // The other end.
  std::size_t bytes = 0;
};

// One rank's part, which may be empty. A buffer holds its messages end to end, in this order.
struct MessagePlan {
  std::vector<Message> sends;
  std::vector<Message> receives;
  bool has_packer = false;  // Its rounds will use one, so its transports are timed with one.
};

// Writes messages and reads them, with kernels, wherever and whenever a transport asks. A range is
// of bytes, in the plan's sends or receives laid end to end, and holds whole messages.
class Packer {
 public:
  virtual ~Packer() = default;
  virtual void pack(std::size_t begin, std::size_t end, std::byte* to) = 0;
  // Messages come in any order, and on a GPU several at once, but none before the message to its
  // rank has been packed.
  virtual void unpack(std::size_t begin, std::size_t end, const std::byte* from) = 0;
};

// All ranks call start and then finish, once per round, with device addresses. Rounds of different
// transports may overlap, if all ranks finish them in the same order.
class Transport {
 public:
  virtual ~Transport() = default;
  // Until finish returns, `outgoing` must not change and no kernel may use `incoming`.
  virtual void start(const void* outgoing) = 0;
  virtual void finish(void* incoming) = 0;

  // The same round, for a transport to send each message as soon as it is packed, and unpack each
  // where and when it lands. The two buffers are only room, which it need not use. Until the second
  // returns, no other kernel may change what is packed, or use what is unpacked.
  virtual void pack_and_start(Packer& packer, std::span<std::byte> outgoing) {
    packer.pack(0, outgoing.size(), outgoing.data());
    start(outgoing.data());
  }
  virtual void finish_and_unpack(Packer& packer, std::span<std::byte> incoming) {
    finish(incoming.data());
    packer.unpack(0, incoming.size(), incoming.data());
  }
};

std::vector<std::string> transport_names();

// Collective, as is its destruction. Gives the fastest of the engine's candidates, and notes its
// name in transports_used unless no rank has a message. An unknown name is an InputError.
std::unique_ptr<Transport> make_transport(Engine& engine, const MessagePlan& plan);

}  // namespace weft
