#include "elements/solvers/extruded/skeleton.hpp"

#include <algorithm>

#include "runtime/loops.hpp"

namespace weft {

Skeleton::Skeleton(const Space& space, const Extrusion& extrusion, const std::vector<bool>& is_held)
    : unknown_of_column(extrusion.columns, -1) {
  for (const Extrusion::Cell& cell : extrusion.cells) {
    for (const int column : cells.emplace_back(space, extrusion, cell).rim) {
      int& unknown = unknown_of_column[column];
      if (unknown < 0 && !is_held[column]) unknown = unknowns++;
    }
  }
}

std::vector<std::vector<int>> Skeleton::cliques() const {
  std::vector<std::vector<int>> all;
  for (const CellColumns& cell : cells) {
    std::vector<int>& clique = all.emplace_back();
    for (const int column : cell.rim) clique.push_back(unknown_of_column[column]);
  }
  return all;
}

double Skeleton::bytes_of_cells() const {
  const auto& [inner, rim] = cells.front();
  return 1.0 * sizeof(double) * cells.size() * inner.size() * (inner.size() + rim.size() + 1);
}

std::vector<double> Skeleton::matrix(const CondensedCells& condensed, int cell, double shift,
                                     const std::vector<int>& anchors) const {
  std::vector<double> entries = condensed[cell].value().schur_complement(shift);
  // A spring at one node takes no force from a solvable right side.
  const std::vector<int>& rim = cells[cell].rim;
  for (std::size_t i = 0; shift == 0 && i < rim.size(); ++i) {
    if (std::ranges::count(anchors, rim[i]) > 0) entries[i * (rim.size() + 1)] *= 2;
  }
  return entries;
}

CondensedCells condense_cells(const Space& space, const Extrusion& extrusion) {
  CondensedCells condensed(extrusion.cells.size());
  const Index points_in_a_cell = space.mesh().nodes_per_element();
  for_each_index(space.device().pool(), std::ssize(condensed), points_in_a_cell, [&](Index cell) {
    condensed[cell].emplace(space, extrusion, extrusion.cells[cell]);
  });
  return condensed;
}

}  // namespace weft
