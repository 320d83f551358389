// The geodesic equation: a kick and a drift, both from one reading of the metric.
#pragma once

#include "particles/cloud.kernel.hpp"

namespace weft::kernel {

template <class Real>
struct MotionArguments {
  ParticleArrays<Real> particles;
  const Real* phi;
  const Real* chi;
  Array<const Real*, 3> shift;  // b = a² B
  double kick_step;
  double kick_a;
  double drift_step;
  double drift_a;
  // Each is 1, or 0 while the initial data relax.
  double shift_in_kick;
  double shift_in_drift;
  double potentials_in_drift;
};

// An item is a pack of particles.
template <class Real, int N, int Across, int Width>
struct PackMotion : MotionArguments<Real> {
  using Here = Cloud<Real, N, Across, Width>;
  using T = typename Here::T;

  // change(cloud, q) updates q, and gives the displacement.
  template <class Change>
  WEFT_FUNCTION void move(Index item, Change change) const {
    const ParticleArrays<Real>& all = this->particles;
    const Index i = item * Width;
    const Vector3<T> x = all.template position_of<Width>(i);
    const auto moved = Here(x, all.rod).reading([&](const Here& cloud) {
      Vector3<T> q = all.template momentum_of<Width>(i);
      const Vector3<T> by = change(cloud, q);
      return Array<T, 6>{q[0], q[1], q[2], by[0], by[1], by[2]};
    });
    WEFT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      Simd<Real, Width>::store(all.momentum[axis] + i, moved[axis]);
      Simd<Real, Width>::store(all.position[axis] + i, wrapped(x[axis] + moved[3 + axis]));
    }
  }
};

// dq/dτ = -a ∇φ and dx/dτ = q / a.
template <class Real, int N, int Across, int Width, int Order>
struct NewtonianMotion : PackMotion<Real, N, Across, Width> {
  WEFT_FUNCTION void operator()(Index item) const {
    this->move(item, [&](const auto& cloud, auto& q) {
      const auto slope = cloud.template gradient<Order>(this->phi);
      auto displacement = q;
      WEFT_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        q[axis] -= static_cast<Real>(this->kick_step * this->kick_a) * slope[axis];
        displacement[axis] = static_cast<Real>(this->drift_step / this->drift_a) * q[axis];
      }
      return displacement;
    });
  }
};

// For neutrinos in Newton's potential, with e² = q² + a²: dq/dτ = -(2q² + a²) ∇φ / e, dx/dτ = q /
// e.
template <class Real, int N, int Across, int Width, int Order>
struct FastMotion : PackMotion<Real, N, Across, Width> {
  WEFT_FUNCTION void operator()(Index item) const {
    this->move(item, [&](const auto& cloud, auto& q) {
      const auto slope = cloud.template gradient<Order>(this->phi);
      const auto a2 = static_cast<Real>(this->kick_a * this->kick_a);
      const auto q2 = dot3(q, q);
      const auto pull = static_cast<Real>(this->kick_step) * (2 * q2 + a2) / root(q2 + a2);
      WEFT_UNROLL
      for (int axis = 0; axis < 3; ++axis) q[axis] -= pull * slope[axis];
      const auto pace = static_cast<Real>(this->drift_step) /
                        root(dot3(q, q) + static_cast<Real>(this->drift_a * this->drift_a));
      auto displacement = q;
      WEFT_UNROLL
      for (int axis = 0; axis < 3; ++axis) displacement[axis] *= pace;
      return displacement;
    });
  }
};

// With e² = q² + a²:
//   dqᵢ/dτ = -[(2q² + a²)(1 + a² φ/e²) + 4q² φ] ∂ᵢφ / e + e ∂ᵢχ - qⱼ ∂ᵢBⱼ
//   dxᵢ/dτ = qᵢ/e [1 + (3 - q²/e²) φ - χ] + Bᵢ
template <class Real, int N, int Across, int Width, int Order>
struct GeodesicMotion : PackMotion<Real, N, Across, Width> {
  using Here = Cloud<Real, N, Across, Width>;
  using T = typename Here::T;

  WEFT_FUNCTION void operator()(Index item) const {
    this->move(item, [&](const Here& cloud, Vector3<T>& q) {
      q = kicked(cloud, q);
      return drift(cloud, q);
    });
  }

  WEFT_FUNCTION Vector3<T> kicked(const Here& cloud, Vector3<T> q) const {
    const auto a2 = static_cast<Real>(this->kick_a * this->kick_a);
    const auto dragging = static_cast<Real>(this->shift_in_kick) / a2;
    const T q2 = dot3(q, q);
    const T e = root(q2 + a2);
    const T per_e = 1 / e;
    const T potential = cloud.value(this->phi);
    const T pull =
        ((2 * q2 + a2) * (1 + a2 * potential * per_e * per_e) + 4 * q2 * potential) * per_e;

    const Vector3<T> phi_slope = cloud.template gradient<Order>(this->phi);
    const Vector3<T> chi_slope = cloud.gradient(this->chi);
    const Vector3<T> drag{dot3(q, shift_slope<0>(cloud)), dot3(q, shift_slope<1>(cloud)),
                          dot3(q, shift_slope<2>(cloud))};
    WEFT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      q[axis] -= static_cast<Real>(this->kick_step) *
                 (pull * phi_slope[axis] - e * chi_slope[axis] + dragging * drag[axis]);
    }
    return q;
  }

  WEFT_FUNCTION Vector3<T> drift(const Here& cloud, const Vector3<T>& q) const {
    const auto a2 = static_cast<Real>(this->drift_a * this->drift_a);
    const auto step = static_cast<Real>(this->drift_step);
    const T q2 = dot3(q, q);
    const T per_e = 1 / root(q2 + a2);
    const T delay = (3 - q2 * per_e * per_e) * cloud.value(this->phi) - cloud.value(this->chi);
    const T own = step * per_e * (1 + static_cast<Real>(this->potentials_in_drift) * delay);
    const auto carried = step * static_cast<Real>(this->shift_in_drift) / a2;
    return {own * q[0] + carried * cloud.template value<1>(this->shift[0]),
            own * q[1] + carried * cloud.template value<2>(this->shift[1]),
            own * q[2] + carried * cloud.template value<4>(this->shift[2])};
  }

  template <int I>
  WEFT_FUNCTION Vector3<T> shift_slope(const Here& cloud) const {
    return {shift_slope<I, 0>(cloud), shift_slope<I, 1>(cloud), shift_slope<I, 2>(cloud)};
  }

  // ∂ᵢbⱼ lies on the vertices if i = j, and else on the faces.
  template <int I, int J>
  WEFT_FUNCTION T shift_slope(const Here& cloud) const {
    constexpr int behind = I == J ? 1 : 0;
    return cloud.template difference < (1 << I) ^ (1 << J), I, 1 - behind,
           behind > (this->shift[J]);
  }
};

// Of q².
template <class Real, int N>
struct LargestMomentum : MotionArguments<Real> {
  WEFT_FUNCTION Maxima<1> operator()(Index i) const {
    const Vector3<Real> q = this->particles.momentum_of(i);
    return {dot3(q, q)};
  }
};

}  // namespace weft::kernel
