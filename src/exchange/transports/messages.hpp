// The protocol of point-to-point messages, for all of a plan or for its part between nodes.
#pragma once

#include <cstdint>
#include <vector>

#include "exchange/transports/handles.hpp"
#include "exchange/transports/staging.hpp"

namespace weft {

class Messages : public Protocol {
 public:
  enum class Part : std::uint8_t { all, between_nodes };

  Messages(Engine& engine, const MessagePlan& plan, Part part);
  ~Messages() override { abandon(receiving_, sending_); }

  void expect() override;
  void send(const std::byte* outgoing) override;
  void receive(Inbox& inbox) override;
  // Delivers what has arrived so far, without waiting.
  void poll(Inbox& inbox);

 private:
  struct Letter {
    Message message;
    std::size_t position = 0;  // In the plan.
    std::size_t offset = 0;    // In the outgoing buffer, or in `landing_`.
    std::byte* landing = nullptr;
    std::size_t missing_pieces = 0;
  };

  void await(Letter& letter, std::byte* landing);
  // `complete` is MPI_Waitsome or MPI_Testsome.
  void deliver_some(decltype(MPI_Waitsome)& complete, Inbox& inbox);

  OwnGroup group_;
  std::vector<Letter> sends_;
  std::vector<Letter> expected_;
  std::vector<Letter> fetched_;  // Received late, but straight into place.
  std::vector<std::byte> landing_;
  std::vector<MPI_Request> sending_;
  std::vector<MPI_Request> receiving_;
  std::vector<Letter*> letter_of_request_;
  std::vector<int> completed_;
  std::size_t pending_ = 0;
};

}  // namespace weft
