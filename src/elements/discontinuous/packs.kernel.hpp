// How kernels find their way about discontinuous elements, which come in packs of one to a lane.
#pragma once

#include "kernel/pack_functions.hpp"
#include "kernel/pick.hpp"

namespace weft::kernel {

// What holds for every element of a mesh, in order of cost. A Cartesian one has its reference axes
// along x, y and z.
enum class Mapping : int { cartesian, affine, curved };

// A *slot* counts nodes by pack, node and lane, and a *face slot* by pack, face, node and lane.
// A table of *places* has an entry for each lane. If its lanes lie side by side, the first entry is
// complemented, and they load as one. If eight lanes lie in two packs, the entries are the first
// pack, the complement of the second, and four bits for each lane that pick it from those.
struct FaceTables {
  // Each face once, in batches of one to a lane: by batch and node, for one side and then the
  // other.
  const int* slots;
  const int* face_slots;
  const double* normals;  // J ∇r, out of the first side. By node too on a curved mesh.
  // By face slot.
  const int* flux_places;
  const int* slots_across;
  // By pack, face and lane.
  const double* signs;  // Of the flux out of this side.
  const int* neighbours;
};

// Of a point on a boundary.
struct BoundaryPlaces {
  int slot;
  int face_slot;
  int ghost_slot;
  int flux;
};

template <int Dim, int Side, int Lanes, Mapping Map>
struct Packs {
  using Pack = Simd<double, Lanes>;
  using T = typename Pack::Pack;
  using Vector = Array<T, Dim>;

  static constexpr int dim = Dim;
  static constexpr int side = Side;
  static constexpr int lanes = Lanes;
  static constexpr int lines = Dim == 3 ? Side * Side : Side;  // Along an axis; nodes on a face.
  static constexpr int nodes = lines * Side;
  static constexpr bool is_cartesian = Map == Mapping::cartesian;
  static constexpr bool is_curved = Map == Mapping::curved;

  // A line has the number of the nodes in which it meets the faces.
  static WEFT_FUNCTION constexpr int step(int axis) {
    return axis == 0 ? 1 : (axis == 1 ? Side : Side * Side);
  }
  static WEFT_FUNCTION constexpr int first_on_line(int axis, int line) {
    return axis == 0 ? line * Side : (axis == 1 ? line % Side + line / Side * Side * Side : line);
  }
  static WEFT_FUNCTION constexpr int line_through(int axis, int node) {
    return node % step(axis) + node / (step(axis) * Side) * step(axis);
  }
  static WEFT_FUNCTION constexpr int along(int axis, int node) { return node / step(axis) % Side; }

  static WEFT_FUNCTION Index slot(Index pack, int node) { return (pack * nodes + node) * Lanes; }
  static WEFT_FUNCTION Index side_of(Index pack, int face) {
    return (pack * 2 * Dim + face) * Lanes;
  }
  static WEFT_FUNCTION Index face_slot(Index pack, int face, int line) {
    return side_of(pack, face) * lines + line * Lanes;
  }

  template <int Count>
  static WEFT_FUNCTION Array<T, Count> load(const double* first, Index stride) {
    Array<T, Count> values;
    WEFT_UNROLL
    for (int c = 0; c < Count; ++c) values[c] = Pack::load(first + c * stride);
    return values;
  }
  template <int Count>
  static WEFT_FUNCTION void store(double* first, Index stride, const Array<T, Count>& values) {
    WEFT_UNROLL
    for (int c = 0; c < Count; ++c) Pack::store(first + c * stride, values[c]);
  }
  template <int Count>
  static WEFT_FUNCTION Array<T, Count> fetch(const double* field, Index stride, const int* places) {
    Array<T, Count> values;
    const bool is_whole = Lanes == 1 || places[0] < 0;
    if (is_whole) {
      WEFT_UNROLL
      for (int c = 0; c < Count; ++c) values[c] = Pack::load(field + c * stride + ~places[0]);
    } else if (Lanes == 8 && places[1] < 0) {
      if constexpr (Lanes == 8) {
        const auto picks =
            places[2] >> typename Simd<long, Lanes>::Pack{0, 4, 8, 12, 16, 20, 24, 28};
        WEFT_UNROLL
        for (int c = 0; c < Count; ++c) {
          values[c] = picked(Pack::load(field + c * stride + places[0]),
                             Pack::load(field + c * stride + ~places[1]), picks);
        }
      }
    } else {
      WEFT_UNROLL
      for (int c = 0; c < Count; ++c) values[c] = Pack::gather(field + c * stride, places);
    }
    return values;
  }

  // The metrics are J ∇r for each axis and then 1 / J, at each node if the mesh is curved. Packs
  // have each J ∇r line by line, so that a sweep reads straight on; single lanes have like values
  // together.
  static WEFT_FUNCTION const double* metrics_of(const double* metrics, Index pack) {
    return metrics + pack * (Dim * Dim + 1) * (is_curved ? nodes : 1) * Lanes;
  }
  static WEFT_FUNCTION Vector cofactor_on_line(const double* metrics, Index pack, int axis,
                                               int line, int i) {
    const double* own = metrics_of(metrics, pack);
    if constexpr (!is_curved) return load<Dim>(own + axis * Dim * Lanes, Lanes);
    if constexpr (Lanes > 1)
      return load<Dim>(own + ((axis * lines + line) * Side + i) * Dim * Lanes, Lanes);
    return load<Dim>(own + axis * Dim * nodes + first_on_line(axis, line) + i * step(axis), nodes);
  }
  static WEFT_FUNCTION Vector cofactor(const double* metrics, Index pack, int node, int axis) {
    return cofactor_on_line(metrics, pack, axis, line_through(axis, node), along(axis, node));
  }
  static WEFT_FUNCTION T inverse_jacobian(const double* metrics, Index pack, int node) {
    return Pack::load(metrics_of(metrics, pack) +
                      (is_curved ? Dim * Dim * nodes + node : Dim * Dim) * Lanes);
  }

  // Asks a CPU for the first lane of what `fetch` will need.
  template <int Count>
  static WEFT_FUNCTION void prefetch(const double* field, Index stride, const int* places) {
    if constexpr (Lanes > 1) {
      const double* first = field + (places[0] < 0 ? ~places[0] : places[0]);
      asm volatile("");  // Else g++ takes a caller that only prefetches for idle, and drops it.
      WEFT_UNROLL
      for (int c = 0; c < Count; ++c) __builtin_prefetch(first + c * stride);
    }
  }
};

template <class T>
WEFT_FUNCTION bool any_positive(T values) {
  constexpr int lanes = sizeof(T) / sizeof(double);  // NOLINT(bugprone-sizeof-expression)
#if defined(__AVX512F__) && !defined(__clang__)
  constexpr int greater = 30, all_lanes = 255, as_rounding_is_set = 4;
  if constexpr (lanes == 8)
    return __builtin_ia32_cmppd512_mask(values, T{}, greater, all_lanes, as_rounding_is_set) != 0;
#endif
  bool found = false;
  WEFT_UNROLL
  for (int lane = 0; lane < lanes; ++lane) found |= lane_of(values, lane) > 0;
  return found;
}

template <class T>
WEFT_FUNCTION T smaller(T a, T b) {
  return a < b ? a : b;
}

template <class T, int Size>
WEFT_FUNCTION T dot(const Array<T, Size>& a, const Array<T, Size>& b) {
  T sum = a[0] * b[0];
  WEFT_UNROLL
  for (int i = 1; i < Size; ++i) sum += a[i] * b[i];
  return sum;
}

template <class T, int Size, class Factor>
WEFT_FUNCTION void add_scaled(Array<T, Size>& sum, Factor factor, const Array<T, Size>& term) {
  WEFT_UNROLL
  for (int i = 0; i < Size; ++i) sum[i] += factor * term[i];
}

template <class T, int Size, class Factor>
WEFT_FUNCTION Array<T, Size> scaled(Factor factor, const Array<T, Size>& values) {
  Array<T, Size> result;
  WEFT_UNROLL
  for (int i = 0; i < Size; ++i) result[i] = factor * values[i];
  return result;
}

template <class T, int Size>
WEFT_FUNCTION Array<T, Size> sum_of(const Array<T, Size>& a, const Array<T, Size>& b) {
  Array<T, Size> result;
  WEFT_UNROLL
  for (int i = 0; i < Size; ++i) result[i] = a[i] + b[i];
  return result;
}

}  // namespace weft::kernel
