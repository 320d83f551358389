// Nothing is acknowledged. Neighbours hear from each other in every round, so neither gets more
// than one round ahead, and two landing places, used by the round's parity, are enough. Where
// puts move by themselves there are two send buffers too, so no round waits for its own to leave.
#include "exchange/transports/noticed_puts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "base/errors.hpp"
#include "exchange/peers.hpp"
#include "exchange/transports/staging.hpp"
#include "runtime/engine.hpp"

namespace weft {
namespace {

// Goes the way in which a pair has no message.
constexpr std::size_t token_bytes = 8;
constexpr double seconds_to_answer = 20;

// A64FX's cache line. Its network injects only whole ones into the cache.
struct alignas(256) Line {
  std::array<std::byte, 256> bytes;
};

// What a rank tells a neighbour.
struct Directions {
  Port::Address address;
  std::array<std::size_t, 2> landings{};
  std::uint64_t first_tag = 0;  // The parity is added.
};

struct Peer {
  std::optional<std::size_t> offset;   // Of its message in the outgoing buffer.
  std::optional<std::size_t> message;  // Among the plan's receives.
  std::size_t sent_bytes = token_bytes;
  std::size_t received_bytes = token_bytes;
  std::array<std::size_t, 2> sources{};
  Directions own;
  Directions theirs;

  std::size_t injected_bytes = 0;
  // By parity, so the other count is the stash for a neighbour that is a round ahead.
  std::array<std::size_t, 2> notices{};
};

std::map<int, Peer> peers_in(const MessagePlan& plan) {
  std::map<int, Peer> peers;
  for (std::size_t offset = 0; const auto& [rank, bytes] : plan.sends) {
    peers[rank].offset = std::exchange(offset, offset + bytes);
    peers[rank].sent_bytes = bytes;
  }
  for (std::size_t message = 0; const auto& [rank, bytes] : plan.receives) {
    peers[rank].message = message++;
    peers[rank].received_bytes = bytes;
  }
  return peers;
}

class NoticedPuts : public Protocol {
 public:
  NoticedPuts(Engine& engine, const MessagePlan& plan, const OpenPort& open)
      : ranks_(engine.ranks), pool_(engine.device->pool()) {
    std::vector<Message> neighbours;
    std::size_t used = 0;
    const auto take = [&](std::size_t bytes) {
      return std::exchange(used, used + (bytes + sizeof(Line) - 1) / sizeof(Line) * sizeof(Line));
    };
    for (auto& [rank, peer] : peers_in(plan)) {
      peer.sources = {take(peer.sent_bytes), take(peer.sent_bytes)};
      peer.own.landings = {take(peer.received_bytes), take(peer.received_bytes)};
      peer.own.first_tag = 2 * peers_.size();
      peers_.push_back(peer);
      neighbours.push_back({rank});
    }
    ranks_.together([&] {
      lines_.resize(std::max<std::size_t>(used / sizeof(Line), 1));
      memory_ = std::as_writable_bytes(std::span(lines_));
      port_ = open(memory_, std::clamp(static_cast<int>(peers_.size()), 1, pool_.threads()));
      if (peers_.size() > port_->limits().highest_tag / 2 + 1) {
        throw SharedError(fmt::format("its tags cannot tell {} neighbours apart", peers_.size()));
      }
    });
    lanes_ = port_->limits().lanes;
    buffers_ = port_->limits().needs_polling ? 1 : 2;
    piece_ = ranks_.min(std::min(port_->limits().bytes, std::size_t{1} << 30));
    connect(neighbours);
    ranks_.together([&] { greet(); });
  }
  // A port that closed early could cut off what a neighbour's library still has to hear from it.
  ~NoticedPuts() override {
    if (!is_unwinding()) ranks_.barrier();
  }

  void send(const std::byte* outgoing) override {
    pool_.share_out(lanes_, [&](int lane) {
      for (std::size_t i = lane; i < peers_.size(); i += lanes_) {
        Peer& peer = peers_[i];
        if (peer.offset && outgoing != nullptr) {
          std::memcpy(&memory_[peer.sources[buffer_]], outgoing + *peer.offset, peer.sent_bytes);
        }
        peer.injected_bytes = 0;
        inject(i);
      }
    });
  }

  void receive(Inbox& inbox) override {
    collect(&inbox, [] {});
  }

 private:
  // An empty round. A put to a network that cannot be reached would otherwise be tried for ever.
  void greet() {
    const Stopwatch waited;
    send(nullptr);
    collect(nullptr, [&] {
      if (waited.seconds() > seconds_to_answer) throw SharedError("a neighbour does not answer");
    });
  }

  template <class Check>
  void collect(Inbox* inbox, const Check& meanwhile) {
    const std::size_t next_buffer = (buffer_ + 1) % buffers_;
    std::size_t missing = peers_.size();
    const auto deliver_if_whole = [&](Peer& peer) {
      if (peer.notices[parity_] * piece_ < peer.received_bytes) return;
      if (peer.message && inbox != nullptr)
        inbox->deliver(*peer.message, &memory_[peer.own.landings[parity_]]);
      peer.notices[parity_] = 0;
      --missing;
    };
    std::ranges::for_each(peers_, deliver_if_whole);
    wait_until([&] {
      meanwhile();
      bool is_injected = true;
      for (std::size_t i = 0; i < peers_.size(); ++i) is_injected = inject(i) && is_injected;
      while (const std::optional<std::uint64_t> tag = port_->next_notice()) {
        Peer& peer = peers_.at(*tag / 2);
        ++peer.notices[*tag % 2];
        deliver_if_whole(peer);
      }
      return port_->is_drained(next_buffer) && is_injected && missing == 0;
    });
    parity_ = 1 - parity_;
    buffer_ = next_buffer;
  }

  void connect(const std::vector<Message>& neighbours) {
    std::vector<Directions> own;
    for (Peer& peer : peers_) {
      peer.own.address = port_->address();
      own.push_back(peer.own);
    }
    const std::vector<Directions> theirs = tell(own, neighbours, neighbours, ranks_);
    ranks_.together([&] {
      for (std::size_t i = 0; i < peers_.size(); ++i) {
        peers_[i].theirs = theirs[i];
        port_->connect(theirs[i].address);
      }
    });
  }

  // Never waits, since room may come only once the peer polls. True if nothing is left.
  bool inject(std::size_t i) {
    Peer& peer = peers_[i];
    for (std::size_t& done = peer.injected_bytes; done < peer.sent_bytes; done += piece_) {
      const Port::Put put{.peer = i,
                          .from = peer.sources[buffer_] + done,
                          .to = peer.theirs.landings[parity_] + done,
                          .bytes = std::min(piece_, peer.sent_bytes - done),
                          .tag = peer.theirs.first_tag + parity_,
                          .buffer = buffer_};
      if (!port_->try_put(static_cast<int>(i % lanes_), put)) return false;
    }
    return true;
  }

  Communicator ranks_;
  ThreadPool& pool_;
  std::vector<Peer> peers_;
  std::vector<Line> lines_;
  std::span<std::byte> memory_;
  std::unique_ptr<Port> port_;
  int lanes_ = 1;
  std::size_t piece_ = 0;
  std::size_t parity_ = 0;
  std::size_t buffers_ = 1;
  std::size_t buffer_ = 0;
};

}  // namespace

std::unique_ptr<Transport> make_noticed_puts(Engine& engine, const MessagePlan& plan,
                                             const OpenPort& open) {
  return stage_through_host(engine, plan, std::make_unique<NoticedPuts>(engine, plan, open));
}

void try_ports(Engine& engine, const OpenPort& open) {
  const int own = engine.ranks.rank();
  const int size = engine.ranks.size();
  if (size == 1) return;
  const NoticedPuts ring(engine, {{{(own + 1) % size, 1}}, {{(own + size - 1) % size, 1}}}, open);
}

}  // namespace weft
