// Copies rectangles of points between arrays and messages.
#pragma once

#include "kernel/language.hpp"

namespace weft::kernel {

// Some rows of equal length.
struct Patch {
  struct End {
    int array;
    Index first;
    Index stride;
  };
  End from;
  End to;
  int length;
  int rows;
};

struct CopyPatches {
  static constexpr int most_arrays = 16;
  static constexpr int group_size = 256;
  static constexpr int widest_halo = 4;
  struct Local {};

  Array<double*, most_arrays> arrays;
  const Patch* patches;
  int patches_per_team;

  WEFT_FUNCTION void operator()(Team team, Local& /*local*/) const {
    for (int n = 0; n < patches_per_team; ++n) {
      const Patch patch = patches[team.item * patches_per_team + n];
      const double* from = arrays[patch.from.array] + patch.from.first;
      double* to = arrays[patch.to.array] + patch.to.first;
      if constexpr (sub_group_width > 0) {
        team.phase<group_size>([&](int worker) {
          for (int point = worker; point < patch.length * patch.rows; point += group_size) {
            const int row = point / patch.length;
            const int i = point % patch.length;
            to[row * patch.to.stride + i] = from[row * patch.from.stride + i];
          }
        });
      } else {
        for (int row = 0; row < patch.rows; ++row) {
          copy_row(to + row * patch.to.stride, from + row * patch.from.stride, patch.length);
        }
      }
    }
  }

  // Across x, rows are too short to repay setting up a vector loop.
  static WEFT_FUNCTION void copy_row(double* to, const double* from, int length) {
    if (length <= widest_halo) {
      WEFT_UNROLL
      for (int i = 0; i < widest_halo; ++i) {
        if (i < length) to[i] = from[i];
      }
      return;
    }
    WEFT_INDEPENDENT
    for (int i = 0; i < length; ++i) to[i] = from[i];
  }
};

}  // namespace weft::kernel
