// The passes of a direct solve on an extruded mesh. Between them, values are stored by pack of
// modes, by row of the plane, and by lane.
#pragma once

#include "kernel/pack.hpp"

namespace weft::kernel {

inline constexpr int most_levels = 512;
inline constexpr int rows_per_tile = 12;

struct LevelArguments {
  const double* from;  // A field, as is the next.
  double* to;
  double* values;
  Index pack_stride;
  const int* nodes;      // By row and level.
  const double* matrix;  // A row for each level, or else for each mode, of `packs` packs.
  int rows;
  int levels;
  int packs;
};

// Takes a tile of columns from levels to modes, or back.
template <int Width, bool ToModes>
struct TransformLevels : LevelArguments {
  using Lanes = Simd<double, Width>;
  using T = typename Lanes::Pack;
  using Local = Array<Array<double, rows_per_tile>, most_levels>;
  static constexpr int team_size = sub_group_width > 0 ? 64 : 1;

  WEFT_FUNCTION void operator()(Team team, Local& tile) const {
    const auto first = static_cast<int>(team.item) * rows_per_tile;
    const int count = rows - first < rows_per_tile ? rows - first : rows_per_tile;
    const int depth = ToModes ? levels : packs * Width;
    team.phase<team_size>([&](int worker) {
      for (int i = 0; i < rows_per_tile; ++i) {
        const int row = first + (i < count ? i : 0);
        for (int k = worker; k < depth; k += team_size)
          tile[k][i] = ToModes ? from[node(row, k)] : value(row, k / Width)[k % Width];
      }
    });
    team.phase<team_size>([&](int worker) {
      for (int pack = worker; pack < packs; pack += team_size) {
        Array<T, rows_per_tile> sums{};
        for (int k = 0; k < depth; ++k) {
          const T entries = Lanes::load(matrix + (k * packs + pack) * Width);
          WEFT_UNROLL
          for (int i = 0; i < rows_per_tile; ++i) sums[i] += tile[k][i] * entries;
        }
        WEFT_UNROLL
        for (int i = 0; i < rows_per_tile; ++i) {
          if (i < count) store(first + i, pack, sums[i]);
        }
      }
    });
  }

  [[nodiscard]] WEFT_FUNCTION int node(Index row, int level) const {
    return nodes[row * levels + level];
  }
  [[nodiscard]] WEFT_FUNCTION double* value(Index row, int pack) const {
    return values + pack * pack_stride + row * Width;
  }
  WEFT_FUNCTION void store(int row, int pack, T sum) const {
    if constexpr (ToModes) return Lanes::store(value(row, pack), sum);
    Array<double, Width> lanes;
    Lanes::store(lanes.values, sum);
    WEFT_UNROLL
    for (int lane = 0; lane < Width; ++lane) {
      if (pack * Width + lane < levels) to[node(row, pack * Width + lane)] = lanes[lane];
    }
  }
};

struct PlaneFront {
  Index first_entry;
  Index first_row;  // In the list of all fronts' rows.
  int width;
  int height;
};

// Parts of the plane are eliminated side by side, each with its own copy of the shared rows. What
// is left comes after them, as one more part.
enum class PlaneStage : int { eliminate_parts, solve_rest, substitute_parts };

struct PlaneArguments {
  double* values;
  Index pack_stride;
  const double* shifts;  // By mode.
  const double* factors;
  const Index* factor_of_pack;
  const double* cell_modes;
  const int* rims;
  const PlaneFront* fronts;
  const int* rows;
  const int* first_cells;  // By part, as is the next.
  const int* first_fronts;
  const int* shared_rows;
  int shared;
  int first_copy;
  int parts;
  PlaneStage stage;
};

// Solves the plane problems of a pack of modes. With one mode, a `Register` runs along a row.
template <int Width, int Register, int Inner, int Rim>
struct SolvePlanes : PlaneArguments {
  using Lanes = Simd<double, Width>;
  using T = typename Lanes::Pack;
  struct Local {};
  static constexpr int mode_size = Inner + Rim + 1;
  // The factors outgrow the caches, and fronts are too short for the processor to foresee them.
  static constexpr int per_line = Width < 8 ? 8 / Width : 1;
  static constexpr int ahead = 64 * per_line;

  WEFT_FUNCTION void operator()(Team team, Local& /*local*/) const {
    const bool is_rest = stage == PlaneStage::solve_rest;
    const auto pack = static_cast<int>(is_rest ? team.item : team.item / parts);
    const auto part = static_cast<int>(is_rest ? parts : team.item % parts);
    T* x = reinterpret_cast<T*>(values + pack * pack_stride);
    const T* factor = reinterpret_cast<const T*>(factors + factor_of_pack[pack]);
    const T shift = Lanes::load(shifts + pack * Width);
    T* copies = x + first_copy;

    if (stage == PlaneStage::eliminate_parts) {
      for (int i = 0; i < shared; ++i) copies[part * shared + i] = T{};
    }
    for (int i = 0; is_rest && i < parts * shared; ++i) x[shared_rows[i % shared]] += copies[i];
    if (stage != PlaneStage::substitute_parts) {
      for (int i = first_cells[part]; i < first_cells[part + 1]; ++i) condense(x, i, shift);
      for (int i = first_fronts[part]; i < first_fronts[part + 1]; ++i)
        eliminate(x, fronts[i], factor);
    }
    if (stage != PlaneStage::eliminate_parts) {
      for (int i = first_fronts[part + 1] - 1; i >= first_fronts[part]; --i)
        substitute(x, fronts[i], factor);
      for (int i = first_cells[part + 1] - 1; i >= first_cells[part]; --i) expand(x, i, shift);
    }
    for (int i = 0; is_rest && i < parts * shared; ++i) copies[i] = x[shared_rows[i % shared]];
  }

  // Leaves the interior's right side in its eigenvectors.
  WEFT_FUNCTION void condense(T* x, Index cell, T shift) const {
    const double* modes = cell_modes + cell * Inner * mode_size;
    T* inner = x + cell * Inner;
    Array<T, Inner> amplitudes;
    project<Inner>(amplitudes.values, modes, inner);
    for (int j = 0; j < Inner; ++j) {
      inner[j] = amplitudes[j];
      amplitudes[j] /= modes[j * mode_size + Inner + Rim] + shift;
    }
    Array<T, Rim> rim;
    combine<Rim>(rim.values, modes + Inner, amplitudes.values);
    for (int i = 0; i < Rim; ++i) x[rims[cell * Rim + i]] -= rim[i];
  }

  WEFT_FUNCTION void expand(T* x, Index cell, T shift) const {
    const double* modes = cell_modes + cell * Inner * mode_size;
    T* inner = x + cell * Inner;
    Array<T, Rim> rim;
    for (int i = 0; i < Rim; ++i) rim[i] = x[rims[cell * Rim + i]];
    Array<T, Inner> amplitudes;
    project<Rim>(amplitudes.values, modes + Inner, rim.values);
    for (int j = 0; j < Inner; ++j)
      amplitudes[j] = (inner[j] - amplitudes[j]) / (modes[j * mode_size + Inner + Rim] + shift);
    combine<Inner>(inner, modes, amplitudes.values);
  }

  WEFT_FUNCTION void eliminate(T* x, const PlaneFront& front, const T* factor) const {
    const int* own_rows = rows + front.first_row;
    T* own = x + own_rows[0];
    const T* triangle = factor + front.first_entry;
    const T* row = triangle + front.width * (front.width + 1) / 2;
    for (const T* line = triangle; line < row; line += per_line) __builtin_prefetch(line + ahead);
    for (int i = front.width; i < front.height; ++i, row += front.width) {
      for (int j = 0; j < front.width; j += per_line) __builtin_prefetch(row + j + ahead);
      x[own_rows[i]] += dot(row, own, front.width);
    }
    for (int i = front.width - 1; i >= 0; --i) own[i] = dot(triangle + i * (i + 1) / 2, own, i + 1);
  }

  WEFT_FUNCTION void substitute(T* x, const PlaneFront& front, const T* factor) const {
    const int* own_rows = rows + front.first_row;
    T* own = x + own_rows[0];
    const T* row = factor + front.first_entry;
    for (int i = 0; i < front.width; row += ++i) {
      const T known = own[i];
      own[i] = T{};
      WEFT_INDEPENDENT
      for (int j = 0; j <= i; ++j) own[j] += row[j] * known;
    }
    // The last rows first, so that one front leads on to the next in memory.
    int end = front.height;
    for (; end - 4 >= front.width; end -= 4)
      add_rows<4>(own, front.width, row + (end - 4 - front.width) * front.width, x,
                  own_rows + end - 4);
    while (end-- > front.width)
      add_rows<1>(own, front.width, row + (end - front.width) * front.width, x, own_rows + end);
  }

  template <int Count>
  static WEFT_FUNCTION void add_rows(T* own, int width, const T* first, const T* x,
                                     const int* places) {
    for (int j = 0; j < Count * width; j += per_line) __builtin_prefetch(first + j - ahead);
    Array<T, Count> known;
    WEFT_UNROLL
    for (int i = 0; i < Count; ++i) known[i] = x[places[i]];
    WEFT_INDEPENDENT
    for (int j = 0; j < width; ++j) {
      T sum = own[j];
      WEFT_UNROLL
      for (int i = 0; i < Count; ++i) sum += first[i * width + j] * known[i];
      own[j] = sum;
    }
  }

  // Each of a cell's modes, times x.
  template <int Length>
  static WEFT_FUNCTION void project(T* result, const double* modes, const T* x) {
    if constexpr (Width == 1) {
      for (int j = 0; j < Inner; ++j) result[j] = dot(modes + j * mode_size, x, Length);
    } else {
      multiply<Inner, Length, mode_size, 1, 8>(result, modes, x);
    }
  }

  // The sum of a cell's modes, with these amplitudes.
  template <int Length>
  static WEFT_FUNCTION void combine(T* result, const double* modes, const T* amplitudes) {
    multiply<Length, Inner, 1, mode_size, Width == 1 ? 10 * Register : 10>(result, modes,
                                                                           amplitudes);
  }

  // A `Tile` of the result at a time stays in registers.
  template <int Rows, int Depth, int RowStride, int DepthStride, int Tile>
  static WEFT_FUNCTION void multiply(T* result, const double* matrix, const T* x) {
    constexpr int count = Rows < Tile ? Rows : Tile;
    Array<T, count> sums{};
    WEFT_ROLLED
    for (int k = 0; k < Depth; ++k) {
      for (int i = 0; i < count; ++i) sums[i] += matrix[i * RowStride + k * DepthStride] * x[k];
    }
    for (int i = 0; i < count; ++i) result[i] = sums[i];
    if constexpr (Rows > count) {
      multiply<Rows - count, Depth, RowStride, DepthStride, Tile>(result + count,
                                                                  matrix + count * RowStride, x);
    }
  }

  static WEFT_FUNCTION T dot(const T* a, const T* b, int length) {
    T sum{};
    int i = 0;
    if constexpr (Width == 1 && Register > 1) {
      using Wide = Simd<double, Register>;
      typename Wide::Pack sums{};
      for (; i + Register <= length; i += Register) sums += Wide::load(a + i) * Wide::load(b + i);
      WEFT_UNROLL
      for (int lane = 0; lane < Register; ++lane) sum += sums[lane];
    } else {
      T other{};
      for (; i + 2 <= length; i += 2) {
        sum += a[i] * b[i];
        other += a[i + 1] * b[i + 1];
      }
      sum += other;
    }
    WEFT_ROLLED
    for (; i < length; ++i) sum += a[i] * b[i];
    return sum;
  }
};

struct LargestAtNodes {
  const double* field;
  const int* nodes;

  WEFT_FUNCTION Maxima<1> operator()(Index i) const { return {{{magnitude(field[nodes[i]])}}}; }
};

}  // namespace weft::kernel
