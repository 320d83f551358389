// The cells' part in a direct solve on an extruded mesh, on a GPU. A mode's values are the cells'
// interiors, the skeleton, the skeleton's right side, and what each cell passes to its rim.
#pragma once

#include "kernel/language.hpp"

namespace weft::kernel {

struct CellArguments {
  double* values;
  Index stride;  // Between modes.
  const double* shifts;
  const double* cell_modes;
  const int* rims;  // By cell: unknowns of the skeleton, or -1.
  // For each of those, its places among the rims.
  const int* first_places;
  const int* places;
  int cells;
  int modes;
  Index first_of_skeleton;
  int skeleton;
  bool expands;

  [[nodiscard]] WEFT_FUNCTION double* skeleton_of(Index mode) const {
    return values + mode * stride + first_of_skeleton;
  }
  [[nodiscard]] WEFT_FUNCTION double* rim_loads_of(Index mode) const {
    return skeleton_of(mode) + 2 * skeleton;
  }
};

// As SolvePlanes' condense and expand. A team takes one cell, in Count modes.
template <int Inner, int Rim, int Count>
struct SolveCells : CellArguments {
  static constexpr int mode_size = Inner + Rim + 1;
  static constexpr int longer = Inner > Rim ? Inner : Rim;
  static constexpr int team_size = Count * longer;
  struct Local {
    Array<Array<double, Count>, longer> given;
    Array<Array<double, Count>, Inner> amplitudes;
  };

  WEFT_FUNCTION void operator()(Team team, Local& local) const {
    const int teams_for_cell = (modes + Count - 1) / Count;
    const Index cell = team.item / teams_for_cell;
    const auto first = static_cast<int>(team.item % teams_for_cell) * Count;
    const double* table = cell_modes + cell * Inner * mode_size;
    const auto for_each = [&](int length, auto work) {
      team.phase<Count * longer>([&](int item) {
        const int mode = first + item / length;
        if (item < Count * length && mode < modes)
          work(item % length, mode - first, values + mode * stride + cell * Inner);
      });
    };
    const auto sum = [](int length, const double* entries, int step, const auto& vector, int m) {
      double total = 0;
      for (int k = 0; k < length; ++k) total += entries[k * step] * vector[k][m];
      return total;
    };
    const auto stiffness = [&](int j, int m) {
      return table[j * mode_size + Inner + Rim] + shifts[first + m];
    };

    if (!expands) {
      for_each(Inner, [&](int k, int m, const double* inner) { local.given[k][m] = inner[k]; });
      for_each(Inner, [&](int j, int m, double* inner) {
        inner[j] = sum(Inner, table + j * mode_size, 1, local.given, m);
        local.amplitudes[j][m] = inner[j] / stiffness(j, m);
      });
      for_each(Rim, [&](int i, int m, const double* /*inner*/) {
        rim_loads_of(first + m)[cell * Rim + i] =
            sum(Inner, table + Inner + i, mode_size, local.amplitudes, m);
      });
      return;
    }
    for_each(Rim, [&](int i, int m, const double* /*inner*/) {
      const int unknown = rims[cell * Rim + i];
      local.given[i][m] = unknown < 0 ? 0 : skeleton_of(first + m)[unknown];
    });
    for_each(Inner, [&](int j, int m, const double* inner) {
      local.amplitudes[j][m] =
          (inner[j] - sum(Rim, table + j * mode_size + Inner, 1, local.given, m)) / stiffness(j, m);
    });
    for_each(Inner, [&](int k, int m, double* inner) {
      inner[k] = sum(Inner, table + k, mode_size, local.amplitudes, m);
    });
  }
};

// The skeleton's right side, less what the cells pass to it.
struct LoadSkeleton : CellArguments {
  WEFT_FUNCTION void operator()(Index item) const {
    const Index mode = item / skeleton;
    const Index unknown = item % skeleton;
    double load = skeleton_of(mode)[unknown];
    for (int k = first_places[unknown]; k < first_places[unknown + 1]; ++k)
      load -= rim_loads_of(mode)[places[k]];
    skeleton_of(mode)[skeleton + unknown] = load;
  }
};

}  // namespace weft::kernel
