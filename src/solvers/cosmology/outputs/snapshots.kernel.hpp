// Prepares particles and fields for their files.
#pragma once

#include "particles/cloud.kernel.hpp"

namespace weft::kernel {

// Laid out like GadgetParticle.
struct Tracer {
  Array<float, 3> position;
  Array<float, 3> velocity;
  long id;
};

template <class Real>
struct TracerArguments {
  ParticleArrays<Real> particles;
  const Real* phi;
  long factor;  // A particle is a tracer if this divides its ID.
  double a;
  double drift_step;
  double kick_step;
  // What the side of the box, and a momentum of 1, are in the file.
  double length;
  double speed;
  Index first;  // The particle that goes to the start of `tracers`.
  Tracer* tracers;
};

template <class Real, int N>
struct CountTracers : TracerArguments<Real> {
  WEFT_FUNCTION Sums<1> operator()(Index i) const {
    return {this->particles.id[i] % this->factor == 0 ? 1.0 : 0.0};
  }
};

// Moves copies of the particles along their geodesics, to first order in φ and in the steps.
template <class Real, int N, int Across>
struct PackTracers : TracerArguments<Real> {
  WEFT_FUNCTION void operator()(Index i) const {
    const Vector3<Real> x = this->particles.position_of(i);
    const Vector3<Real> q = this->particles.momentum_of(i);
    const Cloud<Real, N, Across> cloud(x, this->particles.rod);
    const Vector3<Real> slope = cloud.gradient(this->phi);
    const double q2 = dot3(q, q);
    const double e2 = q2 + this->a * this->a;
    const double e = root(e2);
    const double drift = this->drift_step * (1 + (3 - q2 / e2) * cloud.value(this->phi)) / e;
    const double kick = this->kick_step * (q2 + e2) / e;

    Tracer& tracer = this->tracers[i - this->first];
    tracer.id = this->particles.id[i];
    WEFT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const auto position = static_cast<float>(this->length * wrapped(x[axis] + drift * q[axis]));
      tracer.position[axis] = position < this->length ? position : 0;
      tracer.velocity[axis] = static_cast<float>(this->speed * (q[axis] - kick * slope[axis]));
    }
  }
};

template <class Real>
struct BlockArguments {
  const Real* field;
  int width;      // Of a block along x and y, in cells.
  int blocks;     // Along each of those.
  int first_row;  // Of the first block. It and the planes count from the rod's first.
  int first_plane;
  int end_plane;
  int rows;  // Of the rod.
  double scale;
  double* sums;
};

template <class Real, int N, int Across>
struct SumBlocks : BlockArguments<Real> {
  WEFT_FUNCTION void operator()(Index block) const {
    const int left = static_cast<int>(block % this->blocks) * this->width;
    const int front = this->first_row + static_cast<int>(block / this->blocks) * this->width;
    double sum = 0;
    for (int z = this->first_plane; z < this->end_plane; ++z) {
      for (int y = front < 0 ? 0 : front; y < front + this->width && y < this->rows; ++y) {
        for (int x = left; x < left + this->width; ++x)
          sum += this->field[Lattice<N, Across>::place(x, y, z)];
      }
    }
    this->sums[block] = this->scale * sum;
  }
};

}  // namespace weft::kernel
