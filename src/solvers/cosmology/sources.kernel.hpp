// What particles contribute to the stress-energy tensor.
#pragma once

#include "particles/deposit.kernel.hpp"

namespace weft::kernel {

// A symmetric tensor's components go xx, xy, xz, yy, yz, zz.
WEFT_FUNCTION constexpr int component_of(int i, int j) {
  return i <= j ? i * (5 - i) / 2 + j : j * (5 - j) / 2 + i;
}

// Fields that are null are left out.
template <class Real>
struct SourceArguments {
  ParticleArrays<Real> particles;
  Layers layers;
  double mass;  // Per volume of a cell.
  double a;
  const Real* phi;
  Real* energy;
  Array<Real*, 3> momentum;
  Array<Real*, 6> stress;
};

// Into `energy`.
template <class Real, int N, int Across>
struct RestMass : SourceArguments<Real> {
  static constexpr int amounts = 1;

  template <class Here>
  WEFT_FUNCTION auto weigh(const Here& /*cloud*/, Index /*particle*/) const {
    return Array<typename Here::T, amounts>{typename Here::T{} + static_cast<Real>(this->mass)};
  }

  template <class Add>
  WEFT_FUNCTION void spread(const Cloud<Real, N, Across>& cloud, const Array<Real, amounts>& load,
                            Add add) const {
    for_each_weight<0>(cloud,
                       [&](Index at, auto weight) { add(this->energy + at, weight * load[0]); });
  }
};

// With e² = q² + a² and f = 3e + q²/e, and φ at the target unless it is the particle's φₚ:
//   T00 = m/a [e + f φ + (f²/2 + q² a²/e²) φ²/e]
//   T0i = m qᵢ (1 + 2φ)
//   Tij = m/a qᵢ qⱼ/e [1 + (4 + a²/e²) φₚ]
template <class Real, int N, int Across>
struct StressEnergy : SourceArguments<Real> {
  // The coefficients of T00 in φ, the factor of qᵢ qⱼ, and q.
  static constexpr int amounts = 7;

  template <int Width, class T = typename Simd<Real, Width>::Pack>
  WEFT_FUNCTION Array<T, amounts> weigh(const Cloud<Real, N, Across, Width>& cloud,
                                        Index particle) const {
    const auto a2 = static_cast<Real>(this->a * this->a);
    const auto scale = static_cast<Real>(this->mass / this->a);
    const Vector3<T> q = this->particles.template momentum_of<Width>(particle);
    const T q2 = dot3(q, q);
    const T e = root(q2 + a2);
    const T per_e = 1 / e;
    const T f = 3 * e + q2 * per_e;
    const T at_rest = a2 * per_e * per_e;
    return {scale * e,
            scale * f,
            scale * per_e * (f * f / 2 + q2 * at_rest),
            scale * per_e * (1 + (4 + at_rest) * cloud.value(this->phi)),
            q[0],
            q[1],
            q[2]};
  }

  template <class Add>
  WEFT_FUNCTION void spread(const Cloud<Real, N, Across>& cloud, const Array<Real, amounts>& load,
                            Add add) const {
    const Vector3<Real> q{load[4], load[5], load[6]};
    if (this->energy != nullptr) {
      for_each_weight<0>(cloud, [&](Index at, auto weight) {
        const auto here = values_at<decltype(weight)>(this->phi + at);
        add(this->energy + at, weight * (load[0] + here * (load[1] + here * load[2])));
      });
    }
    if (this->stress[0] != nullptr) {
      spread_stress<0, 0>(cloud, load[3], q, add);
      spread_stress<0, 1>(cloud, load[3], q, add);
      spread_stress<0, 2>(cloud, load[3], q, add);
      spread_stress<1, 1>(cloud, load[3], q, add);
      spread_stress<1, 2>(cloud, load[3], q, add);
      spread_stress<2, 2>(cloud, load[3], q, add);
    }
    if (this->momentum[0] != nullptr) {
      spread_momentum<0>(cloud, q, add);
      spread_momentum<1>(cloud, q, add);
      spread_momentum<2>(cloud, q, add);
    }
  }

  template <int I, int J, class Add>
  WEFT_FUNCTION void spread_stress(const Cloud<Real, N, Across>& cloud, Real factor,
                                   const Vector3<Real>& q, Add add) const {
    constexpr int component = component_of(I, J);
    const Real amount = factor * q[I] * q[J];
    for_each_weight<(1 << I) ^ (1 << J)>(
        cloud, [&](Index at, auto weight) { add(this->stress[component] + at, weight * amount); });
  }

  template <int I, class Add>
  WEFT_FUNCTION void spread_momentum(const Cloud<Real, N, Across>& cloud, const Vector3<Real>& q,
                                     Add add) const {
    const Real amount = static_cast<Real>(this->mass) * q[I];
    for_each_weight<1 << I>(cloud, [&](Index at, auto weight) {
      const auto factor = 1 + values_at<decltype(weight)>(this->phi + at) +
                          values_at<decltype(weight)>(this->phi + at + cloud.stride(I));
      add(this->momentum[I] + at, weight * amount * factor);
    });
  }
};

}  // namespace weft::kernel
