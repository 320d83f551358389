// Adds what particles carry to fields on the lattice.
//
// A `Source` has the kernel's arguments, among them `particles` and `layers`; its number of
// `amounts`; and two functions:
//   weigh(cloud, particle)    the arithmetic, for one or a pack, as an Array of amounts
//   spread(cloud, load, add)  calls add(address, amount) for each of one particle's targets
// Targets lie in the particle's cell, and so may be in the first upper layer of ghosts.
#pragma once

#include "kernel/atomics.hpp"
#include "particles/cloud.kernel.hpp"

namespace weft::kernel {

template <class Weight, class Real>
using SimdFor = Simd<Real, sizeof(Weight) / sizeof(Real)>;  // NOLINT(bugprone-sizeof-expression)

// The values at a place that a weight is for: one, or a pair along x.
template <class Weight, class Real>
WEFT_FUNCTION Weight values_at(const Real* place) {
  return SimdFor<Weight, Real>::load(place);
}

// Calls work(place, weight) for each of the places that Cloud::gather reads. On a CPU, neighbours
// along x come together, with a pack of two weights.
template <int Staggered, int Axis = 0, class Real, int N, int Across, class Work,
          class Weight = Real>
WEFT_FUNCTION void for_each_weight(const Cloud<Real, N, Across>& cloud, Work work,
                                   Weight weight = 1, Index shift = 0) {
  if constexpr (Axis == 3) {
    work(cloud.place[0] + shift, weight);
  } else if constexpr ((Staggered >> Axis & 1) != 0) {
    for_each_weight<Staggered, Axis + 1>(cloud, work, weight, shift);
  } else if constexpr (Axis == 0 && sub_group_width == 0) {
    const typename Simd<Real, 2>::Pack pair{1 - cloud.offset[0], cloud.offset[0]};
    for_each_weight<Staggered, 1>(cloud, work, pair);
  } else {
    const Weight upper = weight * cloud.offset[Axis];
    for_each_weight<Staggered, Axis + 1>(cloud, work, weight - upper, shift);
    for_each_weight<Staggered, Axis + 1>(cloud, work, upper, shift + cloud.stride(Axis));
  }
}

// The rod is cut into layers, and every other one is done at once: those share no target.
struct Layers {
  const int* plane_starts;
  int thickness;
  int parity;
};

// For a GPU: an item is a particle.
template <class Real, int N, int Across, class Source>
struct DepositAtomically : Source {
  WEFT_FUNCTION void operator()(Index i) const {
    const Cloud<Real, N, Across> cloud(this->particles.position_of(i), this->particles.rod);
    this->spread(cloud, this->weigh(cloud, i),
                 [](Real* to, auto amount) { atomic_add(to, amount); });
  }
};

// For a CPU: a team takes a layer. It weighs a batch of particles a pack at a time, and then
// spreads them one by one, since neighbours share targets.
template <class Real, int N, int Across, class Source, int Width>
struct DepositByLayers : Source {
  static constexpr int batch = 64;
  // A load that overlaps half of a recent store must wait for it, so neighbours do not take turns.
  static constexpr int stride = 8;
  struct Local {
    Array<int, batch> place;
    Array<Array<Real, batch>, 3> offset;
    Array<Array<Real, batch>, Source::amounts> load;
  };

  WEFT_FUNCTION void operator()(Team team, Local& local) const {
    const auto& [starts, thickness, parity] = this->layers;
    const int planes = this->particles.rod.z.count;
    const int low = static_cast<int>(2 * team.item + parity) * thickness;
    const int end = starts[low + thickness < planes ? low + thickness : planes];
    for (int first = starts[low]; first < end; first += batch) {
      const int count = end - first < batch ? end - first : batch;
      for (int k = 0; k < count; k += Width) weigh_into(local, k, Index{first} + k);
      WEFT_ROLLED
      for (int round = 0; round < stride; ++round) {
        WEFT_ROLLED
        for (int k = round; k < count; k += stride) spread_from(local, k);
      }
    }
  }

  WEFT_FUNCTION void weigh_into(Local& local, int k, Index particle) const {
    const Cloud<Real, N, Across, Width> cloud(this->particles.template position_of<Width>(particle),
                                              this->particles.rod);
    const auto load = cloud.reading([&](const auto& own) { return this->weigh(own, particle); });
    __builtin_memcpy(&local.place[k], &cloud.place, sizeof cloud.place);
    WEFT_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      Simd<Real, Width>::store(&local.offset[axis][k], cloud.offset[axis]);
    WEFT_UNROLL
    for (int i = 0; i < Source::amounts; ++i) Simd<Real, Width>::store(&local.load[i][k], load[i]);
  }

  WEFT_FUNCTION void spread_from(const Local& local, int k) const {
    const Cloud<Real, N, Across> cloud(
        Array<int, 1>{local.place[k]},
        {local.offset[0][k], local.offset[1][k], local.offset[2][k]});
    Array<Real, Source::amounts> load;
    WEFT_UNROLL
    for (int i = 0; i < Source::amounts; ++i) load[i] = local.load[i][k];
    this->spread(cloud, load,
                 [](Real* to, auto amount) { SimdFor<decltype(amount), Real>::add(to, amount); });
  }
};

}  // namespace weft::kernel
