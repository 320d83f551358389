// Sums the power of Fourier modes in bins of their wavenumber.
#pragma once

#include "grids/cube/cube.kernel.hpp"
#include "kernel/atomics.hpp"
#include "kernel/functions.hpp"

namespace weft::kernel {

// Over a bin's modes, with both members of each conjugate pair.
struct BinSums {
  double modes;
  double k;
  double k_squared;
  double power;  // Each mode's is times k³.
  double power_squared;
};

// For an index along an axis.
struct AxisWave {
  double k_squared;
  double gain;  // On the power.
};

template <class Real>
struct BinArguments {
  // A mode's power is the sum over components of weight × Re(first × second*).
  Array<const Real*, 6> first;
  Array<const Real*, 6> second;
  Array<double, 6> weights;
  int components;
  const AxisWave* waves;
  double largest_k_squared;
  ModeRod rod;
  int bins;
  int teams;
  BinSums* sums;  // Each team has bins of its own, which start as zeros.
};

template <class Real, int N, int Across>
struct BinPower : BinArguments<Real> {
  struct Local {};

  WEFT_FUNCTION void operator()(Team team, Local& /*local*/) const {
    const Index rows = Index{N} * this->rod.y.count;
    BinSums* own = this->sums + team.item * this->bins;
    for (Index number = rows * team.item / this->teams;
         number < rows * (team.item + 1) / this->teams; ++number) {
      const ModeRow<N, Across> row(number, this->rod);
      row.for_each(team, [&](int x) { add_mode(own, row, x); });
    }
  }

  WEFT_FUNCTION void add_mode(BinSums* own, const ModeRow<N, Across>& row, int x) const {
    const AxisWave* wave = this->waves;
    // With just these operations, a mode on a bin's edge falls as it does in gevolution.
    const double k_squared = wave[x].k_squared + wave[row.y].k_squared + wave[row.z].k_squared;
    const auto bin = static_cast<int>(this->bins * sqrt(k_squared / this->largest_k_squared));
    if (k_squared == 0 || bin >= this->bins) return;

    const double k = sqrt(k_squared);
    const double gain = wave[x].gain * wave[row.y].gain * wave[row.z].gain;
    const double power = product(2 * (row.origin + x)) * gain * k_squared * k;
    const double modes = x == 0 || 2 * x == N ? 1 : 2;
    add(own[bin].modes, modes);
    add(own[bin].k, modes * k);
    add(own[bin].k_squared, modes * k_squared);
    add(own[bin].power, modes * power);
    add(own[bin].power_squared, modes * power * power);
  }

  [[nodiscard]] WEFT_FUNCTION double product(Index place) const {
    double sum = 0;
    for (int c = 0; c < this->components; ++c) {
      const Real* a = this->first[c] + place;
      const Real* b = this->second[c] + place;
      sum += this->weights[c] * (double{a[0]} * b[0] + double{a[1]} * b[1]);
    }
    return sum;
  }

  // On a CPU a team is one thread.
  static WEFT_FUNCTION void add(double& sum, double value) {
    if constexpr (sub_group_width == 0) {
      sum += value;
    } else {
      atomic_add(&sum, value);
    }
  }
};

}  // namespace weft::kernel
