// Writes the Program of a grid's kernel, from formulas that a Planner has lowered.
#pragma once

#include <string>

#include "grids/sweeps/planner.hpp"

namespace weft::grids {

struct Source {
  std::string text;
  std::vector<int> arrays;  // By their numbers in the text. Those that are assigned come first.
  Triple reach{};           // Of its differences.
  Triple edge{};            // As in kernel::GridShape.
  int conditioned = 0;      // Bit f is set if face f has conditions.
  // For each point.
  int operations = 0;
  int bytes = 0;
};

// With `is_specialised`, the grid's size and spacing are compiled in. `given` is Store::arguments.
Source sweep_source(const Assignments& assignments, const Grid& grid,
                    const kernel::GridArguments& given, bool is_specialised);
// The outputs of this one go to no array.
Source measure_source(std::span<const Scalar> values, const Grid& grid,
                      const kernel::GridArguments& given);

}  // namespace weft::grids
