#include "exchange/tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <random>

#include "base/errors.hpp"
#include "exchange/candidates.hpp"
#include "exchange/copier.hpp"
#include "exchange/peers.hpp"
#include "runtime/buffer.hpp"
#include "runtime/engine.hpp"

namespace weft {
namespace {

std::vector<Message> one_per_rank(const std::vector<Message>& messages) {
  std::vector<Message> joined;
  for (const Message& message : messages) {
    if (message.bytes == 0) continue;
    if (joined.empty() || joined.back().rank != message.rank) joined.push_back({message.rank});
    joined.back().bytes += message.bytes;
  }
  return joined;
}

// Tells apart plans of one name, and the same plan laid over other nodes.
std::string problem_of(const MessagePlan& plan, const Communicator& ranks) {
  const Node& node = node_of(ranks);
  std::string own = std::to_string(ranks.rank());
  for (const auto& [rank, bytes] : plan.sends) {
    own += fmt::format(" {} {} {}", rank, bytes, node.position_of(rank) >= 0);
  }
  const auto digest = static_cast<std::uint32_t>(std::hash<std::string>{}(own));
  return fmt::format("{} nodes, messages {:x}", node.nodes, ranks.sum(std::int64_t{digest}));
}

// The buffers on which a plan's transports are tried, and the reference that they must match.
class Proving {
 public:
  Proving(Engine& engine, const MessagePlan& plan)
      : device_(*engine.device), has_packer_(plan.has_packer), noise_(engine.ranks.rank() + 1) {
    engine.ranks.together([&] {
      outgoing_ = {*engine.device, static_cast<Index>(offsets_of(plan.sends).back())};
      incoming_ = {*engine.device, static_cast<Index>(offsets_of(plan.receives).back())};
      if (has_packer_) room_ = {device_, outgoing_.size() + incoming_.size()};
    });
    reference_ = make_of_kind(transport_kinds().front(), engine, plan);
  }

  // Bytes that nobody had written since the last round would wait in the receiver's cache.
  void run(Transport& transport) {
    outgoing_.zero();
    carry(transport);
  }

  // On new bytes, so that those of an earlier round cannot pass.
  void check(Transport& transport) {
    std::vector<std::byte> bytes(outgoing_.size());
    std::ranges::generate(bytes, [&] { return static_cast<std::byte>(noise_() >> 8); });
    outgoing_.upload(bytes);
    const std::vector<std::byte> delivered = deliveries_of(transport);
    if (delivered != deliveries_of(*reference_)) {
      throw KernelError("it delivers other bytes than point-to-point messages do");
    }
  }

 private:
  void carry(Transport& transport) {
    if (has_packer_) {
      Copier copier(device_, outgoing_.data(), incoming_.data());
      const std::span room(room_.data(), room_.size());
      transport.pack_and_start(copier, room.first(outgoing_.size()));
      transport.finish_and_unpack(copier, room.last(incoming_.size()));
    } else {
      transport.start(outgoing_.data());
      transport.finish(incoming_.data());
    }
  }
  std::vector<std::byte> deliveries_of(Transport& transport) {
    incoming_.zero();
    carry(transport);
    return incoming_.to_host();
  }

  Device& device_;
  bool has_packer_;
  std::minstd_rand noise_;
  Buffer<std::byte> outgoing_;
  Buffer<std::byte> incoming_;
  Buffer<std::byte> room_;
  std::unique_ptr<Transport> reference_;
};

}  // namespace

std::string choice_name_of(const MessagePlan& plan, Engine& engine) {
  const std::int64_t messages = engine.ranks.sum(std::ssize(plan.sends));
  const auto bytes = engine.ranks.sum(static_cast<std::int64_t>(offsets_of(plan.sends).back()));
  return fmt::format("transport_{}x{}B", messages, bytes / std::max<std::int64_t>(messages, 1));
}

// A plan may split what it sends to a rank into consecutive messages. Only the reference, for
// which that is what the user asked for, keeps them apart.
std::unique_ptr<Transport> make_of_kind(const TransportKind& kind, Engine& engine,
                                        const MessagePlan& plan) {
  if (&kind == &transport_kinds().front()) return kind.make(engine, plan);
  return kind.make(engine, {one_per_rank(plan.sends), one_per_rank(plan.receives)});
}

const TransportKind& tune_transport(Engine& engine, const MessagePlan& plan,
                                    std::span<const TransportKind* const> kinds) {
  Choice choice{.family = "transport",
                .name = choice_name_of(plan, engine),
                .problem = problem_of(plan, engine.ranks),
                .work = std::numeric_limits<double>::infinity(),
                .bytes = static_cast<double>(offsets_of(plan.sends).back())};
  for (const TransportKind* kind : kinds) choice.variants.push_back(kind->full_name());
  choice.variants.push_back(choice.variants.front());

  // Unlike a kernel's, these trials communicate. They may, since they fail on all ranks together,
  // or else only once a round is over.
  std::shared_ptr<Proving> proving;
  choice.prepare = [&](std::size_t variant) -> Trial {
    if (const std::string obstacle = obstacle_to(*kinds[variant], engine); !obstacle.empty()) {
      throw KernelError(obstacle);
    }
    try {
      if (!proving) proving = std::make_shared<Proving>(engine, plan);
      const std::shared_ptr<Transport> transport = make_of_kind(*kinds[variant], engine, plan);
      return {.run = [proving, transport] { proving->run(*transport); },
              .result =
                  [proving, transport] {
                    proving->check(*transport);
                    return std::vector<double>{};
                  }};
    } catch (const SharedError& error) {
      throw KernelError(error.what());
    }
  };
  return *kinds[engine.tuner.choose(choice)];
}

}  // namespace weft
