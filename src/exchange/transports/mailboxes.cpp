#include "exchange/transports/mailboxes.hpp"

#include <array>

#include "exchange/peers.hpp"

namespace weft {
namespace {

constexpr std::size_t line = 64;

std::size_t bytes_of_counters(const MessagePlan& plan) {
  return (plan.receives.size() + plan.sends.size()) * line;
}

}  // namespace

std::size_t Mailboxes::bytes_for(const MessagePlan& plan) {
  return bytes_of_counters(plan) + offsets_of(plan.receives).back();
}

Mailboxes::Mailboxes(const MessagePlan& plan, const Communicator& ranks, std::size_t displacement) {
  const std::vector<Message>& sends = plan.sends;
  const std::vector<Message>& receives = plan.receives;
  std::vector<std::array<std::size_t, 2>> for_senders;
  for (std::size_t offset = 0; const Message& message : receives) {
    in.push_back({message, offset, bytes_of_counters(plan) + offset, in.size() * line});
    for_senders.push_back({displacement + in.back().landing, displacement + in.back().landed});
    offset += message.bytes;
  }
  const auto from_receivers = tell(for_senders, receives, sends, ranks);

  std::vector<std::size_t> for_receivers;
  for (std::size_t offset = 0; const Message& message : sends) {
    const auto [landing, landed] = from_receivers[out.size()];
    out.push_back({message, offset, (in.size() + out.size()) * line, landing, landed});
    for_receivers.push_back(displacement + out.back().read);
    offset += message.bytes;
  }
  const auto from_senders = tell(for_receivers, sends, receives, ranks);
  for (std::size_t i = 0; i < in.size(); ++i) in[i].their_read = from_senders[i];
}

}  // namespace weft
