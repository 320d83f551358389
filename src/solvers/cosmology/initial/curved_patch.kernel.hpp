// Moves particles into a curved patch, which lies in the middle of the box.
#pragma once

#include "kernel/functions.hpp"
#include "particles/cloud.kernel.hpp"

namespace weft::kernel {

enum class PatchStage : int { predict, correct, collapse };

template <class Real>
struct PatchArguments {
  ParticleArrays<Real> particles;
  PatchStage stage;
  double radius;
  double curvature;  // These two as in Patch, but those of flat space for Newton's gravity.
  double widest;
  // For the first two stages.
  const Real* potential;
  double mass_factor;
  // For the last, per distance from the centre.
  double shrinking;
  double momentum;
};

// The flow -∇Φ / (1 + t (ρ - 1)), with ∇²Φ = ρ - 1, takes an even density at t = 0 to ρ at t = 1
// (Moser 1965). The first two stages are one step of Heun's method along it, and keep its first
// slope in the momenta.
template <class Real, int N, int Across>
struct ShapePatch : PatchArguments<Real> {
  WEFT_FUNCTION void operator()(Index i) const {
    const ParticleArrays<Real>& all = this->particles;
    const Vector3<Real> x = all.position_of(i);
    const Vector3<double> away{x[0] - 0.5, x[1] - 0.5, x[2] - 0.5};
    const double squared = dot3(away, away);
    const bool is_inside = squared < this->radius * this->radius;
    const auto move = [&](int axis, double by, double kick) {
      all.position[axis][i] = wrapped(static_cast<Real>(x[axis] + by));
      all.momentum[axis][i] += static_cast<Real>(kick);
    };

    const double wide = this->widest;
    const double length = is_inside ? wide / (1 + this->curvature * wide * wide * squared / 4) : 1;

    if (this->stage == PatchStage::collapse) {
      // With φ = -3ζ/5, the force is e^φ ∇φ, and the velocity e^3φ times Newton's.
      const double zeta = log(length), pull = wide * exp(0.4 * zeta), pace = exp(-1.8 * zeta);
      for (int axis = 0; axis < 3 && is_inside; ++axis)
        move(axis, -this->shrinking * pull * pace * away[axis],
             -this->momentum * pull * away[axis]);
      return;
    }
    const double density = length * length * length / this->mass_factor;
    const Vector3<Real> slope =
        Cloud<Real, N, Across>(x, all.rod).template gradient<2>(this->potential);
    for (int axis = 0; axis < 3; ++axis) {
      const double first = all.momentum[axis][i];
      if (this->stage == PatchStage::predict) {
        move(axis, -slope[axis], -slope[axis]);
      } else {
        move(axis, (-slope[axis] / density - first) / 2, -first);
      }
    }
  }
};

}  // namespace weft::kernel
