// Within a node a sender lays its messages out in a shared window, where receivers read them.
#include <algorithm>
#include <cstring>

#include "exchange/peers.hpp"
#include "exchange/transports/host.hpp"
#include "exchange/transports/messages.hpp"
#include "runtime/engine.hpp"

namespace weft {
namespace {

// One message's part of its sender's window. The count of rounds read has a cache line to itself;
// the count of rounds written shares one with the message's start, so both travel together.
struct Box {
  static constexpr std::size_t header = Window::line + sizeof(std::uint64_t);

  std::byte* start;
  std::size_t position;  // In the plan.

  static std::size_t bytes_for(const Message& message) {
    return ((header + message.bytes) / Window::line + 1) * Window::line;
  }
  [[nodiscard]] auto read() const { return counter_at(start); }
  [[nodiscard]] auto written() const { return counter_at(start + Window::line); }
  [[nodiscard]] std::byte* message() const { return start + header; }
};

// Where each send's box starts, and then where the last ends. Sends to other nodes take no room.
std::vector<std::size_t> lay_out_boxes(std::vector<Message> sends, const Node& node) {
  for (Message& send : sends) {
    send.bytes = node.position_of(send.rank) < 0 ? 0 : Box::bytes_for(send);
  }
  return offsets_of(sends);
}

class SharedWindow : public Protocol {
 public:
  SharedWindow(Engine& engine, const MessagePlan& plan, const Node& node)
      : offsets_(offsets_of(plan.sends)),
        window_(engine.ranks, lay_out_boxes(plan.sends, node).back(),
                Window::Reach::loads_within_node),
        far_(engine, plan, Messages::Part::between_nodes) {
    const std::vector<std::size_t> own = lay_out_boxes(plan.sends, node);
    const std::vector<std::size_t> theirs = tell(own, plan.sends, plan.receives, engine.ranks);
    for (std::size_t i = 0; i < plan.sends.size(); ++i) {
      if (own[i + 1] > own[i]) outboxes_.push_back({window_.data() + own[i], i});
    }
    for (std::size_t i = 0; i < plan.receives.size(); ++i) {
      const int sender = node.position_of(plan.receives[i].rank);
      if (sender >= 0) inboxes_.push_back({window_.data_of(sender) + theirs[i], i});
    }
  }

  void expect() override { far_.expect(); }

  void send(const std::byte* outgoing) override {
    far_.send(outgoing);
    for (const Box& box : outboxes_) {
      wait_until([&] { return box.read().load(std::memory_order_acquire) == rounds_; });
      const std::size_t offset = offsets_[box.position];
      std::memcpy(box.message(), outgoing + offset, offsets_[box.position + 1] - offset);
      box.written().store(rounds_ + 1, std::memory_order_release);
    }
    ++rounds_;
  }

  void receive(Inbox& inbox) override {
    unread_ = inboxes_;
    wait_until([&] {
      std::erase_if(unread_, [&](const Box& box) {
        if (box.written().load(std::memory_order_acquire) != rounds_) return false;
        inbox.deliver(box.position, box.message());
        box.read().store(rounds_, std::memory_order_release);
        return true;
      });
      far_.poll(inbox);
      return unread_.empty();
    });
    far_.receive(inbox);
  }

 private:
  std::vector<std::size_t> offsets_;
  Window window_;
  Messages far_;
  std::vector<Box> outboxes_;
  std::vector<Box> inboxes_;
  std::vector<Box> unread_;
  std::uint64_t rounds_ = 0;
};

}  // namespace

std::string obstacle_to_shared(Engine& engine) {
  const Window probe(engine.ranks, 0, Window::Reach::loads_within_node);
  return "";
}

std::unique_ptr<Transport> make_shared_transport(Engine& engine, const MessagePlan& plan) {
  return stage_through_host(engine, plan,
                            std::make_unique<SharedWindow>(engine, plan, node_of(engine.ranks)));
}

}  // namespace weft
