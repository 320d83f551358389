// Reads [grid]: the points, and how the user wants them shared among the ranks.
#pragma once

#include <optional>

#include "grids/blocks/grid.hpp"
#include "input/case.hpp"

namespace weft::equations {

inline constexpr std::array face_names{"xmin", "xmax", "ymin", "ymax", "zmin", "zmax"};

input::Keys grid_keys();

grids::Grid read_grid(const input::Value& table);
// Along each axis, or nothing if the key is absent.
std::optional<grids::Triple> read_ranks(const input::Value& key, const grids::Grid& grid,
                                        int ranks);

// Those that are boundaries.
std::vector<int> faces_of(const grids::Grid& grid);

}  // namespace weft::equations
