#include "exchange/transports/counted_puts.hpp"

#include <numeric>

#include "exchange/peers.hpp"
#include "exchange/transports/mailboxes.hpp"
#include "exchange/transports/staging.hpp"
#include "runtime/engine.hpp"

namespace weft {
namespace {

class CountedPuts : public Protocol {
 public:
  CountedPuts(const MessagePlan& plan, const Communicator& ranks,
              std::unique_ptr<OneSidedMemory> memory)
      : memory_(std::move(memory)), boxes_(plan, ranks, memory_->displacement()) {}

  void send(const std::byte* outgoing) override {
    unsignalled_.clear();
    for (const auto& box : boxes_.out) {
      wait_until([&] { return has_reached_round(box.read); });
      if (!memory_->put(outgoing + box.offset, box, rounds_ + 1)) unsignalled_.push_back(&box);
    }
    ++rounds_;
    for (const auto* box : unsignalled_)
      memory_->signal(rounds_, box->message.rank, box->their_landed);
    for (const auto& box : boxes_.out) memory_->complete(box.message.rank);
  }

  void receive(Inbox& inbox) override {
    unread_.resize(boxes_.in.size());
    std::iota(unread_.begin(), unread_.end(), 0);
    wait_until([&] {
      std::erase_if(unread_, [&](std::size_t message) {
        const auto& box = boxes_.in[message];
        if (!has_reached_round(box.landed)) return false;
        memory_->synchronize();
        inbox.deliver(message, memory_->data() + box.landing);
        memory_->synchronize();
        memory_->signal(rounds_, box.message.rank, box.their_read);
        return true;
      });
      return unread_.empty();
    });
    for (const auto& box : boxes_.in) memory_->complete(box.message.rank);
  }

 private:
  [[nodiscard]] bool has_reached_round(std::size_t counter) const {
    return memory_->count_at(counter) == rounds_;
  }

  std::unique_ptr<OneSidedMemory> memory_;
  Mailboxes boxes_;
  std::vector<const Mailboxes::Outbox*> unsignalled_;
  std::vector<std::size_t> unread_;
  std::uint64_t rounds_ = 0;
};

}  // namespace

std::unique_ptr<Transport> make_counted_puts(Engine& engine, const MessagePlan& plan,
                                             std::unique_ptr<OneSidedMemory> memory) {
  return stage_through_host(engine, plan,
                            std::make_unique<CountedPuts>(plan, engine.ranks, std::move(memory)));
}

}  // namespace weft
