// What is done to the rows of transformed planes, between one transform and the next.
#pragma once

#include "grids/cube/transforms/arguments.kernel.hpp"

namespace weft::kernel {

// Of `count` indices, the first ranks hold one more than the others.
struct Shares {
  int least;
  int longer;

  WEFT_FUNCTION Shares(int count, int ranks) : least(count / ranks), longer(count % ranks) {}

  [[nodiscard]] WEFT_FUNCTION Span of_rank(int rank) const {
    return {rank * least + (rank < longer ? rank : longer), least + (rank < longer ? 1 : 0)};
  }
  [[nodiscard]] WEFT_FUNCTION Span holding(int i) const {
    return of_rank(i < longer * (least + 1) ? i / (least + 1) : (i - longer) / least);
  }
};

// For rods: cuts whole rows along x into messages that go by y and then z, or joins them again. A
// team takes a piece.
template <class Real, int N, int Across>
struct CutRows : RegroupArguments<Real> {
  static constexpr int team_size = 2 * ModeRow<N, Across>::pitch;
  using Local = char;

  void operator()(Team team, Local& /*unused*/) const {
    const int row_count = this->rod.y.count;
    const Index row = team.item / Across, rank = team.item % Across;
    const Span x = Shares(WholeRow<N>::length, Across).of_rank(static_cast<int>(rank));
    const Index place = (rank * row_count + row % row_count) * this->rod.z.count + row / row_count;

    Real* in_row = this->rows + 2 * (row * WholeRow<N>::pitch + x.first);
    Real* in_message = this->messages + place * team_size;
    if (this->way == Way::forward) {
      team.phase<team_size>([&](int i) { in_message[i] = i < 2 * x.count ? in_row[i] : 0; });
    } else {
      team.phase<team_size>([&](int i) {
        if (i < 2 * x.count) in_row[i] = in_message[i];
      });
    }
  }
};

// Sorts the rows of every y into messages that go by z and then y, or back. A slab has them by z
// and then y, and a rod the other way round. A team takes a row. A rod's padding is cleared here.
template <class Real, int N, int Across>
struct Regroup : RegroupArguments<Real> {
  static constexpr int team_size = 2 * ModeRow<N, Across>::pitch;
  using Local = char;

  void operator()(Team team, Local& /*unused*/) const {
    const int planes = this->rod.z.count;
    const auto y = static_cast<int>(Across == 1 ? team.item % N : team.item / planes);
    const auto z = static_cast<int>(Across == 1 ? team.item / N : team.item % planes);
    const Span share = Shares(N, this->ranks).holding(y);
    const Index place = Index{share.first} * planes + Index{z} * share.count + (y - share.first);

    Real* in_plane = this->rows + team.item * team_size;
    Real* in_message = this->messages + place * team_size;
    const Real* from = this->way == Way::forward ? in_plane : in_message;
    Real* to = this->way == Way::forward ? in_message : in_plane;
    const int used = Across == 1 ? team_size : 2 * this->columns;
    team.phase<team_size>([&](int i) { to[i] = i < used ? from[i] : 0; });
  }
};

// For each row. Clears the padding, which would otherwise grow with each transform along z. On the
// way backward it also keeps only the Hermitian part of the columns n_x = 0 and N/2: what cuFFT
// makes of the rest is undefined. A rod's rows are no longer modes along y, so that is the real
// part.
template <class Real, int N, int Across>
struct TidyPlanes : TidyArguments<Real> {
  void operator()(Index row) const {
    constexpr Index pitch = WholeRow<N>::pitch;
    const Index y = row % N, opposite_y = Across == 1 ? (N - y) % N : y;
    Complex<Real>* own = as_complex(this->planes) + row * pitch;
    Complex<Real>* opposite = own + (opposite_y - y) * pitch;
    if constexpr (pitch > WholeRow<N>::length) own[pitch - 1] = {};
    if (this->way == Way::forward || y > opposite_y) return;
    for (int x = 0; 2 * x <= N; x += (N + 1) / 2) {
      own[x] = (own[x] + opposite[x].conjugate()) * Real{0.5};
      opposite[x] = own[x].conjugate();
    }
  }
};

}  // namespace weft::kernel
