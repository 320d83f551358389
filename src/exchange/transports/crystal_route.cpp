#include "exchange/transports/crystal_route.hpp"

#include <algorithm>
#include <map>

#include "exchange/peers.hpp"

namespace weft {
namespace {

// One of the plan's messages, on its way.
struct Parcel {
  int source;
  int destination;
  int carrier;  // The rank that last handed it on.
  CrystalRoute::Piece place;
};

// Ranks first to last - 1, of which those from `middle` on are the upper half: the larger, if any.
struct Halves {
  int first;
  int last;

  [[nodiscard]] int middle() const { return first + (last - first) / 2; }
  [[nodiscard]] bool is_upper(int rank) const { return rank >= middle(); }
  [[nodiscard]] Halves around(int rank) const {
    return is_upper(rank) ? Halves{middle(), last} : Halves{first, middle()};
  }
  // Mirror images, so that ranks close to each other across the cut meet at once. The odd one out
  // hands its parcels to the first rank.
  [[nodiscard]] int partner_of(int rank) const { return std::max(first, 2 * middle() - 1 - rank); }
  [[nodiscard]] std::vector<Message> senders_to(int rank) const {
    std::vector<Message> senders;
    if (2 * middle() - 1 - rank >= first) senders.push_back({partner_of(rank)});
    if (rank == first && (last - first) % 2 == 1) senders.push_back({last - 1});
    return senders;
  }
};

// Returns the parcels of one sender after another.
std::vector<Parcel> hand_over(std::vector<Parcel> parcels, int partner,
                              std::vector<Message> senders, const Communicator& ranks) {
  for (Parcel& parcel : parcels) parcel.carrier = ranks.rank();
  const Message send{partner, parcels.size() * sizeof(Parcel)};
  const std::vector<std::size_t> lengths = tell(std::vector{send.bytes}, {send}, senders, ranks);
  for (std::size_t i = 0; i < senders.size(); ++i) senders[i].bytes = lengths[i];
  std::vector<Parcel> received(offsets_of(senders).back() / sizeof(Parcel));
  swap_messages(parcels.data(), {&send, 1}, received.data(), senders, ranks.handle());
  return received;
}

void append(std::vector<CrystalRoute::Piece>& pieces, const CrystalRoute::Piece& piece) {
  if (!pieces.empty() && pieces.back().is_stored == piece.is_stored &&
      pieces.back().offset + pieces.back().bytes == piece.offset) {
    pieces.back().bytes += piece.bytes;
  } else {
    pieces.push_back(piece);
  }
}

}  // namespace

// The parcels' labels travel the route once, and each rank notes what passes through it.
CrystalRoute find_crystal_route(const MessagePlan& plan, const Communicator& ranks) {
  const int own = ranks.rank();
  std::map<int, std::size_t> message_from;
  for (std::size_t i = 0; i < plan.receives.size(); ++i) message_from[plan.receives[i].rank] = i;
  std::vector<Parcel> held;
  std::size_t offset = 0;
  for (const auto& [rank, bytes] : plan.sends) {
    held.push_back({own, rank, own, {.offset = offset, .bytes = bytes}});
    offset += bytes;
  }

  CrystalRoute route;
  for (Halves halves{0, ranks.size()}; halves.last - halves.first > 1;
       halves = halves.around(own)) {
    const auto crossing = std::ranges::stable_partition(held, [&](const Parcel& parcel) {
      return halves.is_upper(parcel.destination) == halves.is_upper(own);
    });
    const std::vector<Parcel> leaving(crossing.begin(), crossing.end());
    held.erase(crossing.begin(), crossing.end());

    CrystalRoute::Stage stage{.send = {halves.partner_of(own)}, .landing = route.store_bytes};
    for (const Parcel& parcel : leaving) {
      append(stage.pieces, parcel.place);
      stage.send.bytes += parcel.place.bytes;
    }
    for (Parcel parcel : hand_over(leaving, stage.send.rank, halves.senders_to(own), ranks)) {
      if (stage.receives.empty() || stage.receives.back().rank != parcel.carrier)
        stage.receives.push_back({parcel.carrier});
      parcel.place.is_stored = true;
      parcel.place.offset = route.store_bytes;
      route.store_bytes += parcel.place.bytes;
      stage.receives.back().bytes += parcel.place.bytes;
      if (parcel.destination == own) {
        stage.arrivals.push_back({message_from.at(parcel.source), parcel.place.offset});
      } else {
        held.push_back(parcel);
      }
    }
    if (stage.send.bytes > 0 || !stage.receives.empty()) route.stages.push_back(std::move(stage));
  }
  return route;
}

}  // namespace weft
