// The crystal router in host memory: at most one message a stage, however many neighbours.
#include <algorithm>

#include "exchange/point_to_point.hpp"
#include "exchange/transports/crystal_route.hpp"
#include "exchange/transports/handles.hpp"
#include "exchange/transports/host.hpp"
#include "exchange/transports/staging.hpp"
#include "runtime/engine.hpp"

namespace weft {
namespace {

class CrystalRouter : public Protocol {
 public:
  CrystalRouter(const CrystalRoute& route, const Communicator& ranks)
      : group_(ranks), store_(route.store_bytes) {
    for (const CrystalRoute::Stage& stage : route.stages) {
      legs_.push_back(
          {.stage = stage,
           .forwards = std::ranges::any_of(stage.pieces, &CrystalRoute::Piece::is_stored),
           .packed = std::vector<std::byte>(stage.pieces.size() > 1 ? stage.send.bytes : 0)});
    }
  }
  ~CrystalRouter() override {
    for (Leg& leg : legs_) abandon(leg.receiving, sending_);
  }

  void expect() override {
    for (Leg& leg : legs_) {
      std::byte* landing = store_.data() + leg.stage.landing;
      for (const auto& [rank, bytes] : leg.stage.receives) {
        post_message(MPI_Irecv, landing, bytes, rank, group_.get(), leg.receiving);
        landing += bytes;
      }
    }
  }

  // A stage that forwards nothing need not wait for those before it.
  void send(const std::byte* outgoing) override {
    outgoing_ = outgoing;
    for (Leg& leg : legs_) {
      if (!leg.forwards) dispatch(leg);
    }
  }

  void receive(Inbox& inbox) override {
    for (Leg& leg : legs_) {
      if (leg.forwards) dispatch(leg);
      wait_for_all(leg.receiving);
      for (const auto& [message, offset] : leg.stage.arrivals) {
        inbox.deliver(message, &store_[offset]);
      }
    }
    wait_for_all(sending_);
  }

 private:
  struct Leg {
    CrystalRoute::Stage stage;
    bool forwards;
    std::vector<std::byte> packed;  // Empty if the message is in one piece already.
    std::vector<MPI_Request> receiving;
  };

  [[nodiscard]] const std::byte* start_of(const CrystalRoute::Piece& piece) const {
    return (piece.is_stored ? store_.data() : outgoing_) + piece.offset;
  }

  void dispatch(Leg& leg) {
    const auto& pieces = leg.stage.pieces;
    const std::byte* message = leg.packed.data();
    if (pieces.size() == 1) {
      message = start_of(pieces.front());
    } else {
      std::byte* next = leg.packed.data();
      for (const auto& piece : pieces) next = std::copy_n(start_of(piece), piece.bytes, next);
    }
    post_message(MPI_Isend, message, leg.stage.send.bytes, leg.stage.send.rank, group_.get(),
                 sending_);
  }

  OwnGroup group_;
  std::vector<std::byte> store_;
  std::vector<Leg> legs_;
  const std::byte* outgoing_ = nullptr;
  std::vector<MPI_Request> sending_;
};

}  // namespace

std::unique_ptr<Transport> make_crystal_transport(Engine& engine, const MessagePlan& plan) {
  const CrystalRoute route = find_crystal_route(plan, engine.ranks);
  return stage_through_host(engine, plan, std::make_unique<CrystalRouter>(route, engine.ranks));
}

}  // namespace weft
