// The packer of messages that already lie end to end in a device's buffers.
#pragma once

#include "exchange/transport.hpp"
#include "runtime/device.hpp"

namespace weft {

class Copier final : public Packer {
 public:
  Copier(Device& device, const void* outgoing, void* incoming)
      : device_(device),
        outgoing_(static_cast<const std::byte*>(outgoing)),
        incoming_(static_cast<std::byte*>(incoming)) {}

  void pack(std::size_t begin, std::size_t end, std::byte* to) override {
    device_.copy(to, outgoing_ + begin, end - begin);
  }
  void unpack(std::size_t begin, std::size_t end, const std::byte* from) override {
    device_.copy(incoming_ + begin, from, end - begin);
  }

 private:
  Device& device_;
  const std::byte* outgoing_;
  std::byte* incoming_;
};

}  // namespace weft
