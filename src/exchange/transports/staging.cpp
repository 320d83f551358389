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
    incoming_ = static_cast<std::byte*>(incoming);
    protocol_->receive(*this);
  }

 private:
  void deliver(std::size_t message, const std::byte* data) override {
    device_.upload(incoming_ + offsets_[message], data, offsets_[message + 1] - offsets_[message]);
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
  std::unique_ptr<Protocol> protocol_;
};

}  // namespace

std::unique_ptr<Transport> stage_through_host(Engine& engine, const MessagePlan& plan,
                                              std::unique_ptr<Protocol> protocol) {
  return std::make_unique<StagedTransport>(*engine.device, plan, std::move(protocol));
}

}  // namespace weft
