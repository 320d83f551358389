#include "grids/cube/cube_ghosts.hpp"

#include <algorithm>

namespace weft::grids {
namespace {

constexpr const char* ghosts_file = "grids/cube/cube_ghosts.kernel.hpp";

}  // namespace

CubeGhosts::CubeGhosts(const Cube& cube)
    : cube_(cube),
      pitch_(kernel::cube_pitch(cube.side())),
      row_bytes_(pitch_ * bytes_of(cube.precision())),
      wrap_(cube.kernel<Arguments>(ghosts_file, "WrapPlanes")),
      fold_(cube.kernel<Arguments>(ghosts_file, "FoldPlanes")),
      move_layer_(cube.kernel_for_any_rod<kernel::LayerArguments<void>>(ghosts_file, "MoveLayer")) {
  // Each layer carries the ghosts of the axes before it, and so the edges and the corners.
  const int first_cut = cube.has_slabs() ? 2 : 1;
  for (int axis = first_cut; axis < 3; ++axis) filling_.push_back(traffic_along(axis, false));
  for (int axis = 2; axis >= first_cut; --axis) folding_.push_back(traffic_along(axis, true));
}

CubeGhosts::Traffic CubeGhosts::traffic_along(int axis, bool folds) const {
  const Rods& rods = cube_.rods();
  const Blocks parts = rods.parts(axis);
  const int self = cube_.ranks().rank();
  const int own_first = axis == 1 ? cube_.rod().y.first : cube_.rod().z.first;
  Traffic traffic{axis, folds, axis == 1 ? cube_.rod().z.count : rods.plane() / pitch_};
  for (int part = 0; part < parts.ranks && self < rods.count(); ++part) {
    const int rank = rods.beside(self, axis, part);
    const auto count = static_cast<int>(parts.first(part + 1) - parts.first(part));
    // Negative layers lie below a rod, and the others count from its end.
    for (int layer = folds ? 0 : -kernel::cube_ghosts; layer < (folds ? 1 : kernel::cube_ghosts);
         ++layer) {
      const int ghost = layer < 0 ? layer : count + layer;
      const auto index =
          static_cast<int>((parts.first(part) + ghost + 2 * parts.total) % parts.total);
      const int owner = rods.beside(self, axis, parts.rank_of(index));
      const int own = index - own_first;
      if (owner == self && rank == self) traffic.within.emplace_back(own, ghost);
      if (owner == self && rank != self) traffic.sent.push_back({rank, own});
      if (owner != self && rank == self) traffic.received.push_back({owner, ghost});
    }
  }
  std::ranges::stable_sort(traffic.received, {}, &End::rank);
  if (folds) {
    std::swap(traffic.sent, traffic.received);
    for (auto& [from, to] : traffic.within) std::swap(from, to);
  }
  return traffic;
}

CubeGhosts::Channel& CubeGhosts::channel_of(Traffic& traffic, std::size_t fields) const {
  Channel& channel = traffic.channels[fields];
  if (channel.transport) return channel;

  const std::size_t bytes = fields * traffic.rows * row_bytes_;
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

CubeGhosts::Layer CubeGhosts::layer_of(CubeField& field, int axis, int layer) const {
  const Index plane = cube_.rods().plane();
  const Index first_row = axis == 1 ? layer * pitch_ : layer * plane - kernel::cube_ghosts * pitch_;
  return {static_cast<std::byte*>(field.data()) +
              (first_row - kernel::cube_ghosts) * bytes_of(cube_.precision()),
          axis == 1 ? plane : pitch_};
}

void CubeGhosts::move(Layer to, Layer from, Index rows, bool adds) const {
  if (!adds && to.stride == pitch_ && from.stride == pitch_) {
    cube_.device().copy(to.start, from.start, rows * row_bytes_);
  } else {
    move_layer_.launch(rows, {to.start, to.stride, from.start, from.stride, adds});
  }
}

void CubeGhosts::carry(Traffic& traffic, const std::vector<CubeField*>& fields) {
  const int axis = traffic.axis;
  const auto each_layer = [&](const std::vector<End>& ends, std::byte* buffer, const auto& work) {
    for (const End& end : ends) {
      for (CubeField* field : fields) {
        work(layer_of(*field, axis, end.layer), Layer{buffer, pitch_});
        buffer += traffic.rows * row_bytes_;
      }
    }
  };
  const auto pack = [&](Layer own, Layer packed) { move(packed, own, traffic.rows, false); };
  const auto deliver = [&](Layer to, Layer from) { move(to, from, traffic.rows, traffic.folds); };

  Channel& channel = channel_of(traffic, fields.size());
  each_layer(traffic.sent, channel.outgoing.data(), pack);
  channel.transport->start(channel.outgoing.data());
  for (const auto& [from, to] : traffic.within) {
    for (CubeField* field : fields)
      deliver(layer_of(*field, axis, to), layer_of(*field, axis, from));
  }
  channel.transport->finish(channel.incoming.data());
  each_layer(traffic.received, channel.incoming.data(), deliver);
}

void CubeGhosts::fill(const std::vector<CubeField*>& fields) {
  const Index corners = cube_.has_slabs() ? 2 * kernel::cube_ghosts * cube_.rod().z.count : 0;
  for (CubeField* field : fields)
    wrap_.launch(cube_.rows() + corners, {field->data(), cube_.rod()});
  for (Traffic& traffic : filling_) carry(traffic, fields);
}

void CubeGhosts::fold(const std::vector<CubeField*>& fields) {
  for (Traffic& traffic : folding_) carry(traffic, fields);
  for (CubeField* field : fields) fold_.launch(cube_.rows(), {field->data(), cube_.rod()});
}

}  // namespace weft::grids
