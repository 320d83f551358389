// The HEALPix pixels of a sphere in the cube, and the values of fields at their centres.
#pragma once

#include "kernel/functions.hpp"
#include "particles/cloud.kernel.hpp"

namespace weft::kernel {

// One of the 4 nside - 1 rings of pixels, counted from 1 at the north pole (Górski et al. 2005,
// §4).
struct PixelRing {
  static constexpr double turn = 6.283185307179586;

  Index first = 0;  // Its first pixel's number, in RING order.
  int count = 0;
  double phase = 0.5;  // That pixel's longitude, in pixels.
  double cosine = 0;   // Of its angle from the pole.
  double sine = 0;

  WEFT_FUNCTION PixelRing(int nside, int number) {
    const bool is_southern = number > 2 * nside;
    const Index n = nside;
    const Index from_pole = is_southern ? 4 * n - number : number;
    double depth = 0;  // 1 - |cosine|, which keeps its digits near the pole.
    if (from_pole < n) {
      first = 2 * from_pole * (from_pole - 1);
      count = static_cast<int>(4 * from_pole);
      depth = static_cast<double>(from_pole * from_pole) / static_cast<double>(3 * n * n);
    } else {
      first = 2 * n * (n - 1) + 4 * n * (from_pole - n);
      count = 4 * nside;
      if ((from_pole - n) % 2 != 0) phase = 0;
      depth = static_cast<double>(2 * from_pole - n) / static_cast<double>(3 * n);
    }
    if (is_southern) first = 12 * n * n - first - count;
    cosine = is_southern ? depth - 1 : 1 - depth;
    sine = sqrt(depth * (2 - depth));
  }

  [[nodiscard]] WEFT_FUNCTION Vector3<double> direction(int pixel) const {
    const double longitude = (pixel + phase) * (turn / count);
    return {sine * cos(longitude), sine * sin(longitude), cosine};
  }
};

// In cells.
struct PixelSphere {
  Vector3<double> centre;
  Array<Vector3<double>, 3> rotation;  // By rows, from the map's axes to the cube's.
  double radius;
  int nside;
};

// Consecutive pixels of a ring that lie in periodic images of this rank's rod.
struct PixelArc {
  Index place;  // Of the first among all of this rank's.
  int ring;
  int first;  // Within the ring.
  int count;
};

template <class Real>
struct PixelArguments {
  Array<const Real*, 6> fields;
  Array<int, 6> staggered;  // For each, a bit for each axis along which it sits half a cell on.
  int components;
  Rod rod;
  PixelSphere sphere;
  const PixelArc* arcs;
  int arc_count;
  double* values;  // By pixel, then by component.
};

// For each of this rank's pixels. The fields need their ghosts filled.
template <class Real, int N, int Across>
struct SamplePixels : PixelArguments<Real> {
  using Cells = Vector3<double>;

  WEFT_FUNCTION void operator()(Index item) const {
    const PixelSphere& on = this->sphere;
    const PixelArc arc = arc_of(item);
    const Cells direction =
        PixelRing(on.nside, arc.ring).direction(arc.first + static_cast<int>(item - arc.place));
    Cells x{};
    for (int i = 0; i < 3; ++i) x[i] = on.centre[i] + on.radius * dot3(on.rotation[i], direction);

    for (int component = 0; component < this->components; ++component) {
      const int axes = this->staggered[component];
      const auto behind = [&](int along, double cells) {
        Cells moved = x;
        for (int i = 0; i < 3; ++i) moved[i] -= (along >> i & 1) * cells;
        return interpolated(this->fields[component], moved);
      };
      // As in gevolution, what sits on faces is first averaged onto the vertices.
      const int one = axes & -axes;
      this->values[item * this->components + component] =
          axes == one
              ? behind(axes, 0.5)
              : (behind(0, 1) + behind(one, 1) + behind(axes - one, 1) + behind(axes, 1)) / 4;
    }
  }

 private:
  [[nodiscard]] WEFT_FUNCTION PixelArc arc_of(Index item) const {
    int low = 0;
    for (int high = this->arc_count; high - low > 1;) {
      const int middle = (low + high) / 2;
      (this->arcs[middle].place <= item ? low : high) = middle;
    }
    return this->arcs[low];
  }

  [[nodiscard]] WEFT_FUNCTION double interpolated(const Real* field, const Cells& x) const {
    Array<int, 3> cell{};
    Cells offset{};
    for (int i = 0; i < 3; ++i) {
      const auto whole = static_cast<int>(floor(x[i]));
      offset[i] = x[i] - whole;
      // Staggering and rounding may take it a little below the rod, into the ghosts.
      const int lowest = Lattice<N, Across>::span(this->rod, i).first - cube_ghosts;
      cell[i] = ((whole - lowest) % N + N) % N - cube_ghosts;
    }
    const Real* corner = field + Lattice<N, Across>::place(cell[0], cell[1], cell[2]);
    const auto between = [](double low, double high, double at) { return low + at * (high - low); };
    const auto in_row = [&](int y, int z) {
      const Real* row = corner + Lattice<N, Across>::place(0, y, z);
      return between(row[0], row[1], offset[0]);
    };
    return between(between(in_row(0, 0), in_row(1, 0), offset[1]),
                   between(in_row(0, 1), in_row(1, 1), offset[1]), offset[2]);
  }
};

}  // namespace weft::kernel
