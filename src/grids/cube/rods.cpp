#include "grids/cube/rods.hpp"

#include <algorithm>

namespace weft::grids {
namespace {

// Rods transpose twice in each transform, where slabs do so once.
constexpr double rods_over_slabs = 1.25;

kernel::Span span_of(Blocks blocks, int part) {
  const auto first = static_cast<int>(blocks.first(part));
  return {first, static_cast<int>(blocks.first(part + 1)) - first};
}

// The ghosts that come from other ranks count as one more layer of cells.
double cost_of(const Rods& rods) {
  const auto [y, z] = rods.rod_of(0);
  return (z.count + 1) * (rods.along_y == 1 ? y.count : rods_over_slabs * (y.count + 1));
}

}  // namespace

kernel::Rod Rods::rod_of(int rank) const {
  if (rank >= count()) return {};
  return {span_of(parts(1), part_of(rank, 1)), span_of(parts(2), part_of(rank, 2))};
}

kernel::ModeRod Rods::modes_of(int rank) const {
  if (rank >= count()) return {};
  return {span_of({side / 2 + 1, along_y}, part_of(rank, 1)), rod_of(rank).z};
}

Index Rods::room_for_modes(int rank) const {
  const auto [y, z] = rod_of(rank);
  return z.count * std::max(y.count * kernel::mode_pitch(side, 1), side * mode_pitch());
}

Rods choose_rods(int side, int ranks, int along_y) {
  // Each rank along y needs some of the modes' x.
  const int most = std::min(ranks, side / 2 + 1);
  const auto with = [&](int across) { return Rods{side, across, std::min(ranks / across, side)}; };
  if (along_y > 0) return with(std::min(along_y, most));

  Rods best = with(1);
  for (int across = 2; across <= most; ++across) {
    if (cost_of(with(across)) < cost_of(best)) best = with(across);
  }
  return best;
}

}  // namespace weft::grids
