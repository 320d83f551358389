// A round as one neighbourhood collective, which leaves the library to schedule the messages.
#include <limits>
#include <tuple>

#include "base/errors.hpp"
#include "exchange/peers.hpp"
#include "exchange/transports/handles.hpp"
#include "exchange/transports/host.hpp"
#include "exchange/transports/staging.hpp"
#include "runtime/engine.hpp"

namespace weft {
namespace {

// One direction of a plan, as MPI takes it. No array is empty, since MPI refuses null pointers.
struct Edges {
  explicit Edges(const std::vector<Message>& messages)
      : count(static_cast<int>(messages.size())), ranks(count + 1), bytes(ranks), offsets(ranks) {
    for (int i = 0; i < count; ++i) {
      ranks[i] = messages[i].rank;
      bytes[i] = static_cast<int>(messages[i].bytes);
      offsets[i + 1] = offsets[i] + bytes[i];
    }
  }

  int count;
  std::vector<int> ranks;
  std::vector<int> bytes;
  std::vector<int> offsets;
};

// All that MPI may use until a round is over.
struct Round {
  Edges out;
  Edges in;
  std::vector<std::byte> landing = std::vector<std::byte>(in.offsets.back() + 1);
};

MPI_Comm make_graph(const Round& round, const Communicator& ranks) {
  MPI_Comm graph = MPI_COMM_NULL;
  MPI_Dist_graph_create_adjacent(
      MPI_Comm_f2c(ranks.handle()), round.in.count, round.in.ranks.data(), round.in.bytes.data(),
      round.out.count, round.out.ranks.data(), round.out.bytes.data(), MPI_INFO_NULL, 0, &graph);
  return graph;
}

class Neighbourhood : public Protocol {
 public:
  Neighbourhood(const MessagePlan& plan, const Communicator& ranks)
      : round_(std::make_unique<Round>(Edges(plan.sends), Edges(plan.receives))),
        graph_(make_graph(*round_, ranks)) {}
  // A collective cannot be cancelled, so one that an error cut short keeps its memory.
  ~Neighbourhood() override {
    if (request_ != MPI_REQUEST_NULL) std::ignore = round_.release();
  }

  void send(const std::byte* outgoing) override {
    auto& [out, in, landing] = *round_;
    MPI_Ineighbor_alltoallv(outgoing, out.bytes.data(), out.offsets.data(), MPI_BYTE,
                            landing.data(), in.bytes.data(), in.offsets.data(), MPI_BYTE,
                            graph_.get(), &request_);
  }

  void receive(Inbox& inbox) override {
    MPI_Waitall(1, &request_, MPI_STATUSES_IGNORE);
    for (int i = 0; i < round_->in.count; ++i) {
      inbox.deliver(i, &round_->landing[round_->in.offsets[i]]);
    }
  }

 private:
  std::unique_ptr<Round> round_;
  OwnGroup graph_;
  MPI_Request request_ = MPI_REQUEST_NULL;
};

}  // namespace

std::unique_ptr<Transport> make_neighbor_transport(Engine& engine, const MessagePlan& plan) {
  if (engine.ranks.any(bytes_one_way(plan) >= std::numeric_limits<int>::max())) {
    throw SharedError("a rank's messages exceed the 2 GiB that the collective can address");
  }
  return stage_through_host(engine, plan, std::make_unique<Neighbourhood>(plan, engine.ranks));
}

}  // namespace weft
