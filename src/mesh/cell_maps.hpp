// Takes the nodes of one type of cell to those of its elements.
#pragma once

#include <span>
#include <vector>

#include "mesh/basis.hpp"
#include "mesh/shapes.hpp"

namespace weft {

// A piece is its cell's own map, on a part of the reference cell. So it has the same curves, and is
// tangled only if the cell is.
class CellMap {
 public:
  // A cube that is not split is one element.
  CellMap(const CellType& type, bool is_split, int order);

  // These append to what the earlier elements have, in the order of pieces_of.
  void add_points(std::span<const Point> nodes, std::vector<Point>& points) const;
  void add_straight_corners(std::span<const Point> nodes, std::vector<Point>& corners) const;
  // Of a cell that is split, if it had no curves.
  [[nodiscard]] double least_height(std::span<const Point> nodes) const;

 private:
  struct Term {
    int node = 0;
    double weight = 0;
  };
  using Sum = std::vector<Term>;

  [[nodiscard]] Point sum_of(const Sum& terms, std::span<const Point> nodes) const;

  int dimension_;
  Matrix to_lobatto_;
  std::vector<std::vector<Sum>> lattices_;  // Of each element, evenly spaced.
  std::vector<Sum> straight_corners_;
  std::vector<std::vector<int>> fans_;  // For each corner, its node and then its neighbours'.
};

}  // namespace weft
