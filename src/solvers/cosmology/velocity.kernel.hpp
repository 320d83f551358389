// The velocity of cold matter on the vertices, and its derivatives.
#pragma once

#include "solvers/cosmology/mesh.kernel.hpp"

namespace weft::kernel {

// Into `momentum`, with all three components on the vertices.
template <class Real, int N, int Across>
struct VertexMomentum : SourceArguments<Real> {
  static constexpr int amounts = 3;

  template <int Width>
  WEFT_FUNCTION auto weigh(const Cloud<Real, N, Across, Width>& /*cloud*/, Index particle) const {
    return this->particles.template momentum_of<Width>(particle);
  }

  template <class Add>
  WEFT_FUNCTION void spread(const Cloud<Real, N, Across>& cloud, const Vector3<Real>& q,
                            Add add) const {
    WEFT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Real amount = static_cast<Real>(this->mass) * q[axis];
      for_each_weight<0>(
          cloud, [&](Index at, auto weight) { add(this->momentum[axis] + at, weight * amount); });
    }
  }
};

template <class Real>
struct VelocityArguments {
  Array<Real*, 3> velocity;
  Array<Real*, 3> vector;  // The momentum, or the curl.
  Real* scalar;            // T00, or the divergence.
  const Real* phi;
  const Real* chi;
  double a;
  double relativity;  // 1, or 0 for Newton's gravity.
  double growth;      // Of the velocity since the last cycle, in linear theory.
  Rod rod;
};

// vⁱ = Tⁱ₀ / T⁰₀ = Σ m qᵢ (1 + 6φ - χ) / (a T00), where there is matter.
template <class Real, int N, int Across>
struct DivideMomentum : VelocityArguments<Real> {
  using Local = NoLocal;

  WEFT_FUNCTION void operator()(Team team, Local& /*local*/) const {
    along_row<N, Across>(team, this->rod, [&](Index at) {
      const Real energy = static_cast<Real>(this->a) * this->scalar[at];
      const bool is_empty = energy < static_cast<Real>(1e-30);
      const Real metric =
          1 + static_cast<Real>(this->relativity) * (6 * this->phi[at] - this->chi[at]);
      const Real scale = metric / (is_empty ? 1 : energy);
      WEFT_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        Real& v = this->velocity[axis][at];
        v = is_empty ? static_cast<Real>(this->growth) * v : scale * this->vector[axis][at];
      }
    });
  }
};

// By central differences.
template <class Real, int N, int Across>
struct VelocitySlopes : VelocityArguments<Real> {
  using Local = NoLocal;

  WEFT_FUNCTION void operator()(Team team, Local& /*local*/) const {
    along_row<N, Across>(team, this->rod, [&](Index at) {
      const auto slope = [&](int along, int of) {
        return central_difference<Real, N, Across>(this->velocity[of % 3], at, along % 3);
      };
      this->scalar[at] = slope(0, 0) + slope(1, 1) + slope(2, 2);
      WEFT_UNROLL
      for (int i = 0; i < 3; ++i) this->vector[i][at] = slope(i + 1, i + 2) - slope(i + 2, i + 1);
    });
  }
};

}  // namespace weft::kernel
