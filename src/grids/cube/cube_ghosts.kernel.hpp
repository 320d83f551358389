// What a rank does to the ghosts of a field on a cube.
#pragma once

#include "grids/cube/cube.kernel.hpp"

namespace weft::kernel {

template <class Real>
struct GhostArguments {
  Real* field;
  Rod rod;
};

// Along the axes that are not cut. In a slab, an item is a plane and a place along one of its
// edges, ghosts included. In a rod it is a row.
template <class Real, int N, int Across>
struct WrapPlanes : GhostArguments<Real> {
  using Places = Lattice<N, Across>;

  WEFT_FUNCTION void operator()(Index item) const {
    const int edge = Across == 1 ? N + 2 * cube_ghosts : this->rod.y.count;
    const int along = static_cast<int>(item % edge) - (Across == 1 ? cube_ghosts : 0);
    const auto z = static_cast<int>(item / edge);
    const auto copy_to = [&](int x, int y) {
      this->field[Places::place(x, y, z)] =
          this->field[Places::place((x + 2 * N) % N, (y + 2 * N) % N, z)];
    };
    WEFT_UNROLL
    for (int layer = 0; layer < 2 * cube_ghosts; ++layer) {
      const int across = layer < cube_ghosts ? layer - cube_ghosts : N + layer - cube_ghosts;
      if constexpr (Across == 1) copy_to(along, across);
      if (along >= 0 && along < N) copy_to(across, along);
    }
  }
};

// Likewise. An item is a row.
template <class Real, int N, int Across>
struct FoldPlanes : GhostArguments<Real> {
  using Places = Lattice<N, Across>;

  WEFT_FUNCTION void operator()(Index item) const {
    const int rows = Places::span(this->rod, 1).count;
    const auto along = static_cast<int>(item % rows);
    const auto at = [&](int x, int y) -> Real& {
      return this->field[Places::place(x, y, static_cast<int>(item / rows))];
    };
    at(0, along) += at(N, along);
    if constexpr (Across == 1) {
      at(along, 0) += at(along, N);
      if (along == 0) at(0, 0) += at(N, N);
    }
  }
};

// A layer is some rows, with their ghosts, in a field or in a message.
template <class Real>
struct LayerArguments {
  Real* to;
  Index to_stride;
  const Real* from;
  Index from_stride;
  bool adds;  // Else it copies.
};

// A team takes a row.
template <class Real, int N>
struct MoveLayer : LayerArguments<Real> {
  static constexpr int team_size = cube_pitch(N);
  using Local = char;

  WEFT_FUNCTION void operator()(Team team, Local& /*unused*/) const {
    Real* row = this->to + team.item * this->to_stride;
    const Real* given = this->from + team.item * this->from_stride;
    const bool keeps = this->adds;
    team.phase<team_size>([&](int x) { row[x] = keeps ? row[x] + given[x] : given[x]; });
  }
};

}  // namespace weft::kernel
