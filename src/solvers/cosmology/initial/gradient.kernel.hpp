// Moves particles, or sets them in motion, along the gradient of a potential.
#pragma once

#include "particles/cloud.kernel.hpp"

namespace weft::kernel {

template <class Real>
struct GradientArguments {
  ParticleArrays<Real> particles;
  const Real* potential;
  const Real* eighths_potential;  // For the particles whose ID divides by 8.
  double factor;
  bool displaces;  // Else it adds to their momenta.
};

template <class Real, int N, int Across>
struct FollowGradient : GradientArguments<Real> {
  WEFT_FUNCTION void operator()(Index i) const {
    const ParticleArrays<Real>& all = this->particles;
    const Vector3<Real> position = all.position_of(i);
    const Real* field = all.id[i] % 8 == 0 ? this->eighths_potential : this->potential;
    const Vector3<Real> gradient = Cloud<Real, N, Across>(position, all.rod).gradient(field);
    WEFT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Real change = static_cast<Real>(this->factor) * gradient[axis];
      if (this->displaces) {
        all.position[axis][i] = wrapped(position[axis] + change);
      } else {
        all.momentum[axis][i] += change;
      }
    }
  }
};

}  // namespace weft::kernel
