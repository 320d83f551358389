// Where on a grid a program is being evaluated: one point, or as many along x as fill a pack.
#pragma once

#include "grids/blocks/grid.kernel.hpp"
#include "kernel/pack_functions.hpp"

namespace weft::kernel {

// The weights that replace a central difference in the first and last `rows` points of an axis,
// over its first and last `columns` points. They are by side, column and row, each in the order of
// the axis. A line of zeros on both sides of the rows lets a pack overhang them.
struct Closure {
  const double* weights;
  int rows;
  int columns;

  [[nodiscard]] WEFT_FUNCTION constexpr int place(int side, int column, int row) const {
    return (side * columns + column) * (rows + 2 * line_points) + line_points + row;
  }
};

// What a kernel may have compiled into it.
struct GridShape {
  double min[3];
  double spacing[3];
  double leading[3];  // The first 26 bits of the spacing.
  double inverse_spacing[3];
  int points[3];
  int edge[3];  // So many points next to a boundary need more than the central differences.
  Index stride[3];
};

struct GridArguments {
  static constexpr int most_arrays = 192;
  static constexpr int most_parameters = 32;

  GridShape shape;
  int first[3];  // Of the block, in the grid.
  GridBox box;   // In the block.
  Closure closures[closure_kinds][3];
  double time;
  double parameters[most_parameters];
  double* arrays[most_arrays];  // Each at the block's first point.
};

// Bit a of Bounded is set if the program may meet a boundary along axis a.
template <int Dimension, int Accuracy, int Bounded, bool AlikeAxes, int... Radii>
struct GridTraits {
  static constexpr int dimension = Dimension;
  static constexpr int accuracy = Accuracy;
  static constexpr int bounded = Bounded;
  static constexpr bool has_alike_axes = AlikeAxes;  // In spacing and radius.

  static WEFT_FUNCTION constexpr int radius(int axis) {
    const int radii[] = {Radii...};
    return radii[axis];
  }
};

// Without NearEdges, the site is known to be at least `edge` points from every boundary.
template <class Program, int Width, bool NearEdges>
struct GridSite {
  using T = typename Simd<double, Width>::Pack;
  static constexpr int width = Width;
  static constexpr int dimension = Program::dimension;
  static constexpr int accuracy = Program::accuracy;
  static constexpr bool has_alike_axes = Program::has_alike_axes;
  static constexpr bool is_near_edges = NearEdges;
  template <int Axis>
  static constexpr int radius = Program::radius(Axis);
  template <int Axis>
  static constexpr bool may_meet_edge = NearEdges && (Program::bounded >> Axis & 1) != 0;

  const GridArguments& arguments;
  const GridShape& shape;
  double now;
  Index place;
  int index[3];            // In the grid.
  bool is_shared = false;  // With the other rows of a column.

  static WEFT_FUNCTION GridSite at(const GridArguments& all, const GridShape& shape, int i, int j,
                                   int k) {
    return {all,
            shape,
            all.time,
            i + j * shape.stride[1] + k * shape.stride[2],
            {all.first[0] + i, all.first[1] + j, all.first[2] + k}};
  }

  template <int Axis, int NewWidth = Width>
  [[nodiscard]] WEFT_FUNCTION auto moved(int by) const {
    GridSite<Program, NewWidth, NearEdges> site{
        arguments, shape, now, place, {index[0], index[1], index[2]}};
    site.place += Axis == 0 ? by : by * shape.stride[Axis];
    site.index[Axis] += by;
    site.is_shared = is_shared && Axis == dimension - 1;
    return site;
  }

  [[nodiscard]] WEFT_FUNCTION double* address(int array) const {
    return arguments.arrays[array] + place;
  }
  [[nodiscard]] WEFT_FUNCTION T read(int array) const {
    T value = Simd<double, Width>::load(address(array));
#if defined(__AVX__) && !defined(__clang__)
    // g++ would rather load it again at each use than keep it, and loads are what is scarce.
    if constexpr (Width > 1) {
      if (is_shared) asm("" : "+v"(value));
    }
#endif
    return value;
  }

  // The half packs on either side along x: first that after this pack, and then that before it.
  struct Flanks {
    const GridSite& site;

    [[nodiscard]] WEFT_FUNCTION T read(int array) const {
      const T after = Simd<double, Width>::load(site.address(array) + Width);
      const T before = Simd<double, Width>::load(site.address(array) - Width);
      if constexpr (Width == 4) {
        return __builtin_shufflevector(after, before, 0, 1, 6, 7);
      } else {
        return __builtin_shufflevector(after, before, 0, 1, 2, 3, 12, 13, 14, 15);
      }
    }
    [[nodiscard]] WEFT_FUNCTION double time() const { return site.time(); }
    [[nodiscard]] WEFT_FUNCTION double parameter(int k) const { return site.parameter(k); }
  };

  // Each lane's index along an axis.
  [[nodiscard]] WEFT_FUNCTION T indices(int axis) const {
    T lanes{};
    if constexpr (Width > 1) {
      WEFT_UNROLL
      for (int lane = 0; lane < Width; ++lane) lanes[lane] = lane;
    }
    return axis == 0 ? index[0] + lanes : spread<T>(index[axis]);
  }
  // Both products are exact, so a compiler that fuses them changes no bit. Noise, and a jump that
  // lies on a point, are then the same in every kernel.
  [[nodiscard]] WEFT_FUNCTION T position(int axis) const {
    const auto at = [&](auto i) {
      return shape.min[axis] +
             (i * shape.leading[axis] + i * (shape.spacing[axis] - shape.leading[axis]));
    };
    return axis == 0 ? at(indices(0)) : spread<T>(at(index[axis]));
  }
  [[nodiscard]] WEFT_FUNCTION T anchor(int axis) const { return position(axis); }
  [[nodiscard]] WEFT_FUNCTION double time() const { return now; }
  [[nodiscard]] WEFT_FUNCTION double parameter(int k) const { return arguments.parameters[k]; }

  [[nodiscard]] WEFT_FUNCTION auto on_face([[maybe_unused]] int face) const {
    if constexpr (NearEdges) {
      const int axis = face / 2;
      return is_equal(indices(axis), face % 2 == 0 ? 0.0 : shape.points[axis] - 1.0);
    } else {
      return 0.0;
    }
  }
};

// The argument of a difference that is an array as it stands.
template <int Number>
struct StoredArray {
  static constexpr int number = Number;
  WEFT_FUNCTION auto operator()(const auto& site) const { return site.read(Number); }
};

// The part of the box that lies on a face of the grid, which may be none.
WEFT_FUNCTION GridBox on_face(const GridArguments& arguments, int face) {
  GridBox box = arguments.box;
  const int axis = face / 2;
  const int index = (face % 2 == 0 ? 0 : arguments.shape.points[axis] - 1) - arguments.first[axis];
  const bool is_within = box.low[axis] <= index && index < box.high[axis];
  box.low[axis] = index;
  box.high[axis] = is_within ? index + 1 : index;
  return box;
}

// Calls work(i, j, k) for the item'th point of a box, with x varying fastest.
WEFT_FUNCTION auto at_point_of(const GridBox& box, Index item, auto work) {
  const Index row = item / box.size(0);
  return work(box.low[0] + static_cast<int>(item - row * box.size(0)),
              box.low[1] + static_cast<int>(static_cast<unsigned>(row) % box.size(1)),
              box.low[2] + static_cast<int>(static_cast<unsigned>(row) / box.size(1)));
}

}  // namespace weft::kernel
