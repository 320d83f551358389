#include "mesh/cell_maps.hpp"

#include <algorithm>
#include <bit>

#include "mesh/geometry.hpp"
#include "mesh/lattice.hpp"
#include "mesh/splitting.hpp"

namespace weft {

using namespace geometry;

CellMap::CellMap(const CellType& type, bool is_split, int order)
    : dimension_(table_of(type.shape).dimension),
      to_lobatto_(
          interpolation_matrix(equispaced(type.order + 1), gauss_lobatto(order + 1).nodes)) {
  const std::vector<int> ends = corner_nodes(type);
  const std::vector<CellPiece> whole{{{1, 2, 4, 8, 16, 32, 64, 128}}};
  const Matrix to_lattice = interpolation_matrix(equispaced(2), equispaced(type.order + 1));
  for (const CellPiece& piece : is_split ? pieces_of(type.shape) : whole) {
    std::vector<Point> corners;
    std::vector<int> fan{ends[fans_.size()]};
    for (const CornerSet set : std::span(piece.corners).first(1 << dimension_)) {
      Point& middle = corners.emplace_back();
      Sum& straight = straight_corners_.emplace_back();
      for (std::size_t corner = 0; corner < ends.size(); ++corner) {
        if ((set >> corner & 1) == 0) continue;
        const auto [i, j, k] = table_of(type.shape).corners[corner];
        const double share = 1.0 / std::popcount(set);
        middle = middle + share * Point{1.0 * i, 1.0 * j, 1.0 * k};
        straight.push_back({ends[corner], share});
        if (std::popcount(set) == 2 && ends[corner] != fan[0]) fan.push_back(ends[corner]);
      }
    }
    fans_.push_back(fan);
    std::vector<Sum>& lattice = lattices_.emplace_back();
    for (const Point& at : resample(to_lattice, dimension_, corners)) {
      Sum& sum = lattice.emplace_back();
      for (int node = 0; double weight : node_weights(type, at)) {
        // So that a face depends on its own nodes alone, and a flat one stays exactly so.
        if (std::abs(weight - std::round(weight)) < 1e-12) weight = std::round(weight);
        if (weight != 0) sum.push_back({node, weight});
        ++node;
      }
    }
  }
}

Point CellMap::sum_of(const Sum& terms, std::span<const Point> nodes) const {
  // From one of the nodes, which loses no digits far from the origin.
  const Point& origin = nodes[terms[0].node];
  Point offset{};
  for (const auto& [node, weight] : terms) offset = offset + weight * (nodes[node] - origin);
  Point sum = origin + offset;
  if (dimension_ == 2) sum[2] = 0;
  return sum;
}

void CellMap::add_points(std::span<const Point> nodes, std::vector<Point>& points) const {
  std::vector<Point> lattice;
  for (const std::vector<Sum>& sums : lattices_) {
    lattice.clear();
    for (const Sum& sum : sums) lattice.push_back(sum_of(sum, nodes));
    const std::vector<Point> own = resample(to_lobatto_, dimension_, lattice);
    points.insert(points.end(), own.begin(), own.end());
  }
}

void CellMap::add_straight_corners(std::span<const Point> nodes,
                                   std::vector<Point>& corners) const {
  for (const Sum& sum : straight_corners_) corners.push_back(sum_of(sum, nodes));
}

double CellMap::least_height(std::span<const Point> nodes) const {
  double least = infinity;
  for (const std::vector<int>& fan : fans_) {
    Tangents edges = identity;
    for (int axis = 0; axis < dimension_; ++axis)
      edges[axis] = nodes[fan[axis + 1]] - nodes[fan[0]];
    least = std::min(least, std::abs(height_between(edges, dimension_)));
  }
  return least;
}

}  // namespace weft
