// The ghosts of a field on a cube, as far as they lie within its planes.
#pragma once

#include "grids/cube/cube.kernel.hpp"

namespace weft::kernel {

template <class Real>
struct GhostArguments {
  Real* field;
  const Real* plane;  // For AddPlane.
};

// An item is a plane and a place along one of its edges, ghosts included.
template <class Real, int N>
struct WrapPlanes : GhostArguments<Real> {
  WEFT_FUNCTION void operator()(Index item) const {
    constexpr int edge = N + 2 * cube_ghosts;
    const int along = static_cast<int>(item % edge) - cube_ghosts;
    const auto z = static_cast<int>(item / edge);
    const auto copy_to = [&](int x, int y) {
      this->field[Lattice<N>::place(x, y, z)] =
          this->field[Lattice<N>::place((x + 2 * N) % N, (y + 2 * N) % N, z)];
    };
    WEFT_UNROLL
    for (int layer = 0; layer < 2 * cube_ghosts; ++layer) {
      const int across = layer < cube_ghosts ? layer - cube_ghosts : N + layer - cube_ghosts;
      copy_to(along, across);
      if (along >= 0 && along < N) copy_to(across, along);
    }
  }
};

// An item is a plane and a place along one of its edges.
template <class Real, int N>
struct FoldPlanes : GhostArguments<Real> {
  WEFT_FUNCTION void operator()(Index item) const {
    const auto along = static_cast<int>(item % N);
    const auto at = [&](int x, int y) -> Real& {
      return this->field[Lattice<N>::place(x, y, static_cast<int>(item / N))];
    };
    at(0, along) += at(N, along);
    at(along, 0) += at(along, N);
    if (along == 0) at(0, 0) += at(N, N);
  }
};

// Both pointers are to the very start of a plane.
template <class Real, int N>
struct AddPlane : GhostArguments<Real> {
  WEFT_FUNCTION void operator()(Index item) const { this->field[item] += this->plane[item]; }
};

}  // namespace weft::kernel
