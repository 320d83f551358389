#include "exchange/transports/staging.hpp"

#include <functional>
#include <utility>
#include <vector>

#include "exchange/peers.hpp"
#include "runtime/engine.hpp"

namespace weft {
namespace {

class StagedTransport : public Transport, private Inbox {
 public:
  StagedTransport(Device& device, const MessagePlan& plan, std::unique_ptr<Protocol> protocol)
      : device_(device),
        is_gpu_(device.features().is_gpu()),
        offsets_(offsets_of(plan.receives)),
        outgoing_(is_gpu_ ? offsets_of(plan.sends).back() : 0),
        protocol_(std::move(protocol)) {}

  void start(const void* outgoing) override {
    protocol_->expect();
    if (is_gpu_) {
      // A GPU would idle while the host waited for the copy, so the caller first queues more work.
      await_outgoing_ = device_.start_download(outgoing_.data(), outgoing, outgoing_.size());
    } else {
      protocol_->send(static_cast<const std::byte*>(outgoing));
    }
  }

  void finish(void* incoming) override {
    if (is_gpu_) {
      std::exchange(await_outgoing_, {})();
      protocol_->send(outgoing_.data());
    }
    receive(static_cast<std::byte*>(incoming), nullptr);
  }

  // A GPU takes all the messages in one launch, once they are in its memory.
  void finish_and_unpack(Packer& packer, std::span<std::byte> incoming) override {
    if (is_gpu_) return Transport::finish_and_unpack(packer, incoming);
    receive(incoming.data(), &packer);
  }

 private:
  void receive(std::byte* incoming, Packer* packer) {
    incoming_ = incoming;
    packer_ = packer;
    protocol_->receive(*this);
  }

  void deliver(std::size_t message, const std::byte* data) override {
    const std::size_t begin = offsets_[message];
    const std::size_t end = offsets_[message + 1];
    if (packer_ != nullptr) {
      packer_->unpack(begin, end, data);
    } else if (data != place_of(message)) {
      device_.upload(incoming_ + begin, data, end - begin);
    }
  }
  std::byte* place_of(std::size_t message) override {
    return is_gpu_ ? nullptr : incoming_ + offsets_[message];
  }

  Device& device_;
  bool is_gpu_;
  std::vector<std::size_t> offsets_;
  std::vector<std::byte> outgoing_;
  std::function<void()> await_outgoing_;
  std::byte* incoming_ = nullptr;
  Packer* packer_ = nullptr;
  std::unique_ptr<Protocol> protocol_;
};

}  // namespace

std::unique_ptr<Transport> stage_through_host(Engine& engine, const MessagePlan& plan,
                                              std::unique_ptr<Protocol> protocol) {
  return std::make_unique<StagedTransport>(*engine.device, plan, std::move(protocol));
}

}  // namespace weft
