#include "exchange/transports/messages.hpp"

#include "exchange/peers.hpp"
#include "exchange/point_to_point.hpp"
#include "exchange/transports/host.hpp"
#include "runtime/engine.hpp"

namespace weft {
namespace {

// Within a node the receiver itself copies a long message, so nothing is gained by expecting it.
constexpr std::size_t least_bytes_to_fetch = 32 << 10;

}  // namespace

Messages::Messages(Engine& engine, const MessagePlan& plan, Part part) : group_(engine.ranks) {
  const Node& node = node_of(engine.ranks);
  const auto is_near = [&](const Message& message) { return node.position_of(message.rank) >= 0; };
  const std::vector<std::size_t> offsets = offsets_of(plan.sends);
  for (std::size_t i = 0; i < plan.sends.size(); ++i) {
    if (part == Part::between_nodes && is_near(plan.sends[i])) continue;
    sends_.push_back({plan.sends[i], i, offsets[i]});
  }
  std::size_t landing_bytes = 0;
  for (std::size_t i = 0; i < plan.receives.size(); ++i) {
    const Message& message = plan.receives[i];
    if (part == Part::between_nodes && is_near(message)) continue;
    // Several messages from one rank must be received in their order.
    const bool is_alone =
        (i == 0 || plan.receives[i - 1].rank != message.rank) &&
        (i + 1 == plan.receives.size() || plan.receives[i + 1].rank != message.rank);
    if (is_alone && is_near(message) && message.bytes >= least_bytes_to_fetch &&
        !engine.device->features().is_gpu()) {
      fetched_.push_back({message, i});
    } else {
      expected_.push_back({message, i, landing_bytes});
      landing_bytes += message.bytes;
    }
  }
  landing_.resize(landing_bytes);
}

void Messages::await(Letter& letter, std::byte* landing) {
  letter.landing = landing;
  post_message(MPI_Irecv, landing, letter.message.bytes, letter.message.rank, group_.get(),
               receiving_);
  letter.missing_pieces = receiving_.size() - letter_of_request_.size();
  letter_of_request_.resize(receiving_.size(), &letter);
  pending_ += letter.missing_pieces;
}

void Messages::expect() {
  for (Letter& letter : expected_) await(letter, landing_.data() + letter.offset);
}

void Messages::send(const std::byte* outgoing) {
  for (const Letter& letter : sends_) {
    post_message(MPI_Isend, outgoing + letter.offset, letter.message.bytes, letter.message.rank,
                 group_.get(), sending_);
  }
}

void Messages::receive(Inbox& inbox) {
  for (Letter& letter : fetched_) await(letter, inbox.place_of(letter.position));
  while (pending_ > 0) deliver_some(MPI_Waitsome, inbox);
  receiving_.clear();
  letter_of_request_.clear();
  wait_for_all(sending_);
}

void Messages::poll(Inbox& inbox) {
  if (pending_ > 0) deliver_some(MPI_Testsome, inbox);
}

void Messages::deliver_some(decltype(MPI_Waitsome)& complete, Inbox& inbox) {
  completed_.resize(receiving_.size());
  int count = 0;
  complete(static_cast<int>(receiving_.size()), receiving_.data(), &count, completed_.data(),
           MPI_STATUSES_IGNORE);
  pending_ -= count;
  for (const int request : std::span(completed_).first(count)) {
    Letter& letter = *letter_of_request_[request];
    if (--letter.missing_pieces == 0) inbox.deliver(letter.position, letter.landing);
  }
}

std::unique_ptr<Transport> make_mpi_transport(Engine& engine, const MessagePlan& plan) {
  return stage_through_host(engine, plan,
                            std::make_unique<Messages>(engine, plan, Messages::Part::all));
}

}  // namespace weft
