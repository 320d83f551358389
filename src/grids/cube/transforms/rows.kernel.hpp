// What is done to the rows of transformed planes, between one transform and the next.
#pragma once

#include "grids/cube/transforms/arguments.kernel.hpp"

namespace weft::kernel {

// Sorts them into a message for each rank, or back. A team takes a row.
template <class Real, int N>
struct Regroup : RegroupArguments<Real> {
  static constexpr int team_size = 2 * ModeRow<N>::pitch;
  using Local = char;

  void operator()(Team team, Local& /*unused*/) const {
    const int y = static_cast<int>(team.item % N), z = static_cast<int>(team.item / N);
    const int in_longer = this->longer * (this->least + 1);
    const int count = y < in_longer ? this->least + 1 : this->least;
    const int within = (y < in_longer ? y : y - in_longer) % count;
    const Index place = Index{y - within} * this->plane_count + Index{z} * count + within;

    Real* in_plane = this->planes + team.item * team_size;
    Real* in_message = this->messages + place * team_size;
    const Real* from = this->way == Way::forward ? in_plane : in_message;
    Real* to = this->way == Way::forward ? in_message : in_plane;
    team.phase<team_size>([&](int i) { to[i] = from[i]; });
  }
};

// For each row. Clears the padding, which would otherwise grow with each transform along z. On the
// way backward it also keeps only the Hermitian part of the columns n_x = 0 and N/2: what cuFFT
// makes of the rest is undefined.
template <class Real, int N>
struct TidyPlanes : TidyArguments<Real> {
  void operator()(Index row) const {
    constexpr Index pitch = ModeRow<N>::pitch;
    const Index y = row % N, opposite_y = (N - y) % N;
    Complex<Real>* own = as_complex(this->planes) + row * pitch;
    Complex<Real>* opposite = own + (opposite_y - y) * pitch;
    if constexpr (pitch > ModeRow<N>::length) own[pitch - 1] = {};
    if (this->way == Way::forward || y > opposite_y) return;
    for (int x = 0; 2 * x <= N; x += (N + 1) / 2) {
      own[x] = (own[x] + opposite[x].conjugate()) * Real{0.5};
      opposite[x] = own[x].conjugate();
    }
  }
};

}  // namespace weft::kernel
