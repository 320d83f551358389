// The parts of Einstein's equations that are local in space. A team, or an item, takes a row.
#pragma once

#include "solvers/cosmology/sources.kernel.hpp"

namespace weft::kernel {

template <class Real, int N, int Across>
WEFT_FUNCTION Real central_difference(const Real* field, Index at, int axis) {
  const Index next = Lattice<N, Across>::stride(axis);
  return Real{N} / 2 * (field[at + next] - field[at - next]);
}

// Calls work(place) for each cell of the team's row, none of which reads what another writes.
template <int N, int Across, class Work>
WEFT_FUNCTION void along_row(Team team, Rod rod, Work work) {
  const Index start = Lattice<N, Across>::row(team.item, rod);
  if constexpr (sub_group_width == 0) {
    // Told so, a CPU's compiler vectorises however many arrays there are.
    WEFT_INDEPENDENT
    for (int x = 0; x < N; ++x) work(start + x);
  } else {
    team.phase<N>([&](int x) { work(start + x); });
  }
}

struct NoLocal {};

template <class Real>
struct PhiSourceArguments {
  Real* energy;  // T00, and then R.
  const Real* phi;
  const Real* chi;
  double coupling;    // 4πG / a
  double background;  // Of T00.
  double hubble;
  double last_step;
  Rod rod;
};

// The right side of (∇² - 3ℋ/Δτ) φ = R, from the last cycle's φ and χ.
template <class Real, int N, int Across>
struct PhiSource : PhiSourceArguments<Real> {
  using Local = NoLocal;

  WEFT_FUNCTION void operator()(Team team, Local& /*local*/) const {
    const auto gravity = static_cast<Real>(this->coupling);
    const auto mean = static_cast<Real>(this->background);
    const auto expansion = static_cast<Real>(3 * this->hubble * this->hubble);
    const auto damping = static_cast<Real>(3 * this->hubble / this->last_step);
    along_row<N, Across>(team, this->rod, [&](Index at) {
      const Real old = this->phi[at];
      const Vector3<Real> slope{central_difference<Real, N, Across>(this->phi, at, 0),
                                central_difference<Real, N, Across>(this->phi, at, 1),
                                central_difference<Real, N, Across>(this->phi, at, 2)};
      this->energy[at] = gravity * (1 - 2 * old * (1 - old)) * (this->energy[at] - mean) +
                         dot3(slope, slope) / 2 +
                         expansion * (old * (1 - 3 * old) - this->chi[at]) - damping * old;
    });
  }
};

template <class Real>
struct StressArguments {
  Array<Real*, 6> stress;
  const Real* phi;
  double coupling;  // 8πG / a
  Array<Real*, 3> divergence;
  Rod rod;
};

// Sij = 8πG Tij / a + 2 ∂ᵢφ ∂ⱼφ, the source of χ, B and h.
template <class Real, int N, int Across>
struct EffectiveStress : StressArguments<Real> {
  using Local = NoLocal;

  template <int I, int J>
  WEFT_FUNCTION Real at(Index place) const {
    constexpr int component = component_of(I, J);
    const Real matter = static_cast<Real>(this->coupling) * this->stress[component][place];
    if constexpr (I == J) {
      const Real slope = central_difference<Real, N, Across>(this->phi, place, I);
      return matter + 2 * slope * slope;
    } else {
      // The slopes at the middle of a face are the sum and the difference of its diagonals'.
      const Real* corner = this->phi + place;
      constexpr Index i = Lattice<N, Across>::stride(I), j = Lattice<N, Across>::stride(J);
      const Real rising = corner[i + j] - corner[0];
      const Real falling = corner[i] - corner[j];
      return matter + Real{N} * Real{N} / 2 * (rising * rising - falling * falling);
    }
  }

  // In place of Tij.
  WEFT_FUNCTION void operator()(Team team, Local& /*local*/) const {
    along_row<N, Across>(team, this->rod, [&](Index place) {
      const Array<Real, 6> values{at<0, 0>(place), at<0, 1>(place), at<0, 2>(place),
                                  at<1, 1>(place), at<1, 2>(place), at<2, 2>(place)};
      WEFT_UNROLL
      for (int k = 0; k < 6; ++k) this->stress[k][place] = values[k];
    });
  }
};

// χ and B depend on Sij only through the divergence of its traceless part. Taking that here, by the
// lattice's own differences, leaves three components to transform and not six.
template <class Real, int N, int Across>
struct StressDivergence : EffectiveStress<Real, N, Across> {
  template <int I, int J, int K>
  WEFT_FUNCTION Real along(Index place) const {
    const auto traceless = [&](Index point) {
      return 2 * this->template at<I, I>(point) - this->template at<J, J>(point) -
             this->template at<K, K>(point);
    };
    constexpr Index i = Lattice<N, Across>::stride(I), j = Lattice<N, Across>::stride(J),
                    k = Lattice<N, Across>::stride(K);
    return N * ((traceless(place + i) - traceless(place)) * (Real{1} / 3) +
                this->template at<I, J>(place) - this->template at<I, J>(place - j) +
                this->template at<I, K>(place) - this->template at<I, K>(place - k));
  }

  WEFT_FUNCTION void operator()(Team team, NoLocal& /*local*/) const {
    along_row<N, Across>(team, this->rod, [&](Index place) {
      const Vector3<Real> values{along<0, 1, 2>(place), along<1, 0, 2>(place),
                                 along<2, 0, 1>(place)};
      WEFT_UNROLL
      for (int axis = 0; axis < 3; ++axis) this->divergence[axis][place] = values[axis];
    });
  }
};

template <class Real>
struct FieldArguments {
  Real* to;
  const Real* from;
  double factor;
  Rod rod;
};

template <class Real, int N, int Across>
struct AddField : FieldArguments<Real> {
  using Local = NoLocal;

  WEFT_FUNCTION void operator()(Team team, Local& /*local*/) const {
    along_row<N, Across>(team, this->rod, [&](Index at) {
      this->to[at] += static_cast<Real>(this->factor) * this->from[at];
    });
  }
};

// Of `from`.
template <class Real, int N, int Across>
struct SumField : FieldArguments<Real> {
  WEFT_FUNCTION Sums<1> operator()(Index row) const {
    // Separate sums need not wait for each other.
    constexpr int lanes = 8;
    const Real* values = this->from + Lattice<N, Across>::row(row, this->rod);
    Array<double, lanes> sums{};
    for (int x = 0; x < N / lanes * lanes; x += lanes) {
      for (int lane = 0; lane < lanes; ++lane) sums[lane] += values[x + lane];
    }
    double sum = 0;
    for (int x = N / lanes * lanes; x < N; ++x) sum += values[x];
    for (int lane = 0; lane < lanes; ++lane) sum += sums[lane];
    return {sum};
  }
};

}  // namespace weft::kernel
