// What is left of an extruded mesh's plane once its cells' interiors are condensed: their rims.
#pragma once

#include <optional>

#include "elements/solvers/extruded/condensed_cell.hpp"

namespace weft {

using CondensedCells = std::vector<std::optional<CondensedCell>>;

struct Skeleton {
  Skeleton(const Space& space, const Extrusion& extrusion, const std::vector<bool>& is_held);

  // For each cell, the unknowns on its rim, with -1 for those that are held.
  [[nodiscard]] std::vector<std::vector<int>> cliques() const;
  [[nodiscard]] double bytes_of_cells() const;
  // A cell's part of its matrix. `anchors` has a column at a corner of each piece of the plane in
  // which none is held.
  [[nodiscard]] std::vector<double> matrix(const CondensedCells& condensed, int cell, double shift,
                                           const std::vector<int>& anchors) const;

  std::vector<CellColumns> cells;
  std::vector<int> unknown_of_column;  // Or -1.
  int unknowns = 0;
};

CondensedCells condense_cells(const Space& space, const Extrusion& extrusion);

}  // namespace weft
