#include "grids/cube/cube_ghosts.hpp"

#include <algorithm>
#include <array>

namespace weft::grids {
namespace {

constexpr const char* ghosts_file = "grids/cube/cube_ghosts.kernel.hpp";

}  // namespace

CubeGhosts::CubeGhosts(const Cube& cube)
    : cube_(cube),
      plane_bytes_(kernel::cube_plane(cube.side()) * bytes_of(cube.precision())),
      filling_(towards_ghosts(std::array{-2, -1, 0, 1})),
      folding_(towards_ghosts(std::array{0})),
      wrap_(cube.kernel<Arguments>(ghosts_file, "WrapPlanes")),
      fold_(cube.kernel<Arguments>(ghosts_file, "FoldPlanes")),
      add_(cube.kernel<Arguments>(ghosts_file, "AddPlane")) {
  static_assert(kernel::cube_ghosts == 2);
  std::swap(folding_.sent, folding_.received);
  for (auto& [from, to] : folding_.within) std::swap(from, to);
}

// Negative layers lie below a slab, and the others count from its end.
CubeGhosts::Traffic CubeGhosts::towards_ghosts(std::span<const int> layers) const {
  const Blocks planes = cube_.planes();
  const int self = cube_.ranks().rank();
  Traffic traffic;
  for (int rank = 0; rank < std::min(planes.ranks, cube_.side()); ++rank) {
    const auto count = static_cast<int>(planes.first(rank + 1) - planes.first(rank));
    for (const int layer : layers) {
      const int ghost = layer < 0 ? layer : count + layer;
      const auto z =
          static_cast<int>((planes.first(rank) + ghost + 2 * planes.total) % planes.total);
      const int owner = planes.rank_of(z);
      const int plane = z - cube_.slab().first;
      if (owner == self && rank == self) traffic.within.emplace_back(plane, ghost);
      if (owner == self && rank != self) traffic.sent.push_back({rank, plane});
      if (owner != self && rank == self) traffic.received.push_back({owner, ghost});
    }
  }
  std::ranges::stable_sort(traffic.received, {}, &End::rank);
  return traffic;
}

CubeGhosts::Channel& CubeGhosts::channel_of(Traffic& traffic, std::size_t fields) const {
  Channel& channel = traffic.channels[fields];
  if (channel.transport) return channel;

  const std::size_t bytes = fields * plane_bytes_;
  const auto messages = [&](const std::vector<End>& ends) {
    std::vector<Message> list;
    for (const End& end : ends) {
      if (list.empty() || list.back().rank != end.rank) list.push_back({end.rank});
      list.back().bytes += bytes;
    }
    return list;
  };
  channel.transport =
      make_transport(cube_.engine(), {messages(traffic.sent), messages(traffic.received)});
  channel.outgoing = {cube_.device(), static_cast<Index>(traffic.sent.size() * bytes)};
  channel.incoming = {cube_.device(), static_cast<Index>(traffic.received.size() * bytes)};
  return channel;
}

std::byte* CubeGhosts::start_of(CubeField& field, int plane) const {
  const Index before = kernel::cube_ghosts * (kernel::cube_pitch(cube_.side()) + 1);
  return static_cast<std::byte*>(field.data()) - before * bytes_of(cube_.precision()) +
         plane * static_cast<Index>(plane_bytes_);
}

void CubeGhosts::carry(Traffic& traffic, const std::vector<CubeField*>& fields,
                       const auto& deliver) {
  const auto each_plane = [&](const std::vector<End>& ends, std::byte* buffer, const auto& work) {
    for (const End& end : ends) {
      for (CubeField* field : fields) {
        work(start_of(*field, end.plane), buffer);
        buffer += plane_bytes_;
      }
    }
  };
  Channel& channel = channel_of(traffic, fields.size());
  each_plane(traffic.sent, channel.outgoing.data(), [&](const void* plane, void* packed) {
    cube_.device().copy(packed, plane, plane_bytes_);
  });
  channel.transport->start(channel.outgoing.data());
  for (const auto& [from, to] : traffic.within) {
    for (CubeField* field : fields) deliver(start_of(*field, to), start_of(*field, from));
  }
  channel.transport->finish(channel.incoming.data());
  each_plane(traffic.received, channel.incoming.data(), deliver);
}

void CubeGhosts::fill(const std::vector<CubeField*>& fields) {
  const Index edges = Index{cube_.slab().count} * (cube_.side() + 2 * kernel::cube_ghosts);
  for (CubeField* field : fields) wrap_.launch(edges, {field->data()});
  carry(filling_, fields,
        [&](void* to, const void* from) { cube_.device().copy(to, from, plane_bytes_); });
}

void CubeGhosts::fold(const std::vector<CubeField*>& fields) {
  carry(folding_, fields, [&](void* to, const void* from) {
    add_.launch(kernel::cube_plane(cube_.side()), {to, from});
  });
  for (CubeField* field : fields) fold_.launch(cube_.rows(), {field->data()});
}

}  // namespace weft::grids
