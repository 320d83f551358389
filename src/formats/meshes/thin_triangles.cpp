#include "formats/meshes/thin_triangles.hpp"

namespace weft {
namespace {

using namespace geometry;

// A needle has two long edges, which meet at its tip. Along each it may join another.
struct LongEdge {
  int rank = -1;
  std::size_t cell = 0;
  std::int64_t id = 0;
  int zone = 0;
  bool is_marked = false;
  std::array<int, 3> path{};  // The corners at its lower vertex, off it, and at its higher vertex.
  bool starts_at_tip = false;
  std::array<Point, 3> points{};
};

using Seam = std::array<LongEdge, 2>;  // With the lower id first.

bool makes_quadrilateral(const Seam& seam) {
  const auto& [one, other] = seam;
  if (other.rank < 0 || one.is_marked || one.zone != other.zone) return false;
  const Point across = other.points[1] - one.points[1];
  const auto side_of = [&](int end) { return cross(across, one.points[end] - one.points[1])[2]; };
  return one.starts_at_tip != other.starts_at_tip && side_of(0) * side_of(2) < 0;
}

// The two edges of a triangle that remain, from one end of the seam to the other.
struct KeptEdges {
  std::size_t partner = 0;
  std::int64_t middle = 0;
  std::array<int, 2> boundaries{};
  std::array<bool, 2> periodic{};
  std::array<Corners, 2> images{};
};

int face_between(int a, int b) {
  const std::vector<CornerSet>& faces = table_of(CellShape::triangle).faces;
  return static_cast<int>(std::ranges::find(faces, 1U << a | 1U << b) - faces.begin());
}

// Its nodes run along one half, and then along the other without the ends.
CellType joined_type(int order) {
  CellType type{CellShape::quadrilateral, order};
  for (int k = 0; k <= 2 * order; ++k)
    type.places.push_back({std::min(k, order), std::max(k - order, 0), 0});
  for (int k = 1; k < 2 * order; ++k)
    type.places.push_back({std::max(k - order, 0), std::min(k, order), 0});
  return type;
}

class NeedleJoiner {
 public:
  NeedleJoiner(CellMesh& cells, int order, const Communicator& ranks)
      : cells_(cells), order_(order), ranks_(ranks), starts_(cells.first_points()) {}

  std::int64_t run() {
    for (std::size_t cell = 0; cell < cells_.elements.size(); ++cell) add_if_needle(cell);
    if (!ranks_.any(!needles_.empty())) return 0;
    seams_.combine(ranks_);
    match();
    const std::int64_t before = cells_.total_elements;
    rebuild();
    return before - cells_.total_elements;
  }

 private:
  struct Needle {
    std::size_t cell = 0;
    std::array<int, 2> seams{};
    int joined = -1;  // The seam.
  };

  [[nodiscard]] Point point_at(std::size_t cell, const LatticePlace& place) const {
    const std::vector<LatticePlace>& places = cells_.types[cells_.type_of[cell]].places;
    return cells_.points[starts_[cell] + (std::ranges::find(places, place) - places.begin())];
  }
  // So many steps from one corner towards another.
  [[nodiscard]] Point point_between(std::size_t cell, int from, int to, int steps) const {
    LatticePlace place{};
    if (from > 0) place[from - 1] += order_ - steps;
    if (to > 0) place[to - 1] += steps;
    return point_at(cell, place);
  }

  void add_if_needle(std::size_t cell) {
    constexpr double least_aspect_ratio = 6;
    if (cells_.shape(cell) != CellShape::triangle ||
        cells_.types[cells_.type_of[cell]].order != order_)
      return;
    const MeshElement& element = cells_.elements[cell];
    const auto corner = [&](int k) { return point_between(cell, k % 3, k % 3, 0); };
    for (int tip = 0; tip < 3; ++tip) {
      const double base = length(corner(tip + 1) - corner(tip + 2));
      if (!(length(corner(tip + 1) - corner(tip)) > least_aspect_ratio * base)) continue;
      Needle& needle = needles_.emplace_back(Needle{cell});
      for (int k = 0; k < 2; ++k) {
        std::array path{tip, (tip + 2 - k) % 3, (tip + 1 + k) % 3};
        if (element.vertices[path[0]] > element.vertices[path[2]]) std::swap(path[0], path[2]);
        const LongEdge edge{ranks_.rank(),
                            cell,
                            element.id,
                            element.zone,
                            element.boundaries[face_between(path[0], path[2])] != no_boundary,
                            path,
                            path[0] == tip,
                            {corner(path[0]), corner(path[1]), corner(path[2])}};
        keys_.insert({element.vertices[path[0]], element.vertices[path[2]]});
        needle.seams[k] =
            seams_.add({element.vertices[path[0]], element.vertices[path[2]]}, {edge});
      }
      return;
    }
  }

  // Needles form chains. One that has a single choice left takes it (Karp and Sipser 1981), and a
  // chain that starts on a boundary is paired from there, so that any odd one out is its thickest.
  void match() {
    const Rendezvous rendezvous(keys_.keys(), ranks_);
    std::vector<int> is_open;
    std::vector<int> leads_on;
    for (const Seam& seam : seams_.values) {
      is_open.push_back(makes_quadrilateral(seam) ? 1 : 0);
      leads_on.push_back(seam[0].is_marked || is_open.back() != 0 ? 1 : 0);
    }
    for (const bool is_from_boundary : {true, false}) {
      for (bool goes_on = true; goes_on;) {
        std::vector<int> offers(is_open.size());
        for (const auto& [cell, seams, joined] : needles_) {
          for (int k = 0; k < 2; ++k) {
            if (is_open[seams[k]] > is_open[seams[1 - k]] &&
                (!is_from_boundary || leads_on[seams[1 - k]] != 0))
              offers[seams[k]] = 1;
          }
        }
        rendezvous.combine(offers, std::bit_or());
        std::vector<int> takers(is_open.size());
        for (const auto& [cell, seams, joined] : needles_) {
          const int seam = seams[offers[seams[0]] != 0 ? 0 : 1];
          takers[seam] += offers[seam];
        }
        rendezvous.combine(takers, std::plus());
        for (auto& [cell, seams, joined] : needles_) {
          if (takers[seams[0]] < 2 && takers[seams[1]] < 2) continue;
          joined = seams[takers[seams[0]] == 2 ? 0 : 1];
          is_open[seams[0]] = is_open[seams[1]] = 0;
        }
        rendezvous.combine(is_open, std::bit_and());
        goes_on = ranks_.any(std::ranges::count(takers, 2) > 0);
      }
    }
  }

  // Appends the nodes of its two edges to `points`.
  KeptEdges half_of(const LongEdge& edge, std::size_t partner, std::vector<Point>& points) const {
    const MeshElement& element = cells_.elements[edge.cell];
    KeptEdges half{partner, element.vertices[edge.path[1]]};
    points.push_back(edge.points[0]);
    for (int leg = 0; leg < 2; ++leg) {
      const int from = edge.path[leg];
      const int to = edge.path[leg + 1];
      const int face = face_between(from, to);
      half.boundaries[leg] = element.boundaries[face];
      half.periodic[leg] = element.periodic[face];
      half.images[leg] = element.periodic_images[face];
      if (from > to) std::swap(half.images[leg][0], half.images[leg][1]);
      for (int k = 1; k <= order_; ++k) points.push_back(point_between(edge.cell, from, to, k));
    }
    return half;
  }

  [[nodiscard]] MeshElement quadrilateral(const LongEdge& edge, const KeptEdges& own,
                                          const KeptEdges& other) const {
    const MeshElement& triangle = cells_.elements[edge.cell];
    MeshElement joined{.vertices = {triangle.vertices[edge.path[0]], own.middle, other.middle,
                                    triangle.vertices[edge.path[2]]},
                       .zone = edge.zone};
    for (int face = 0; face < 4; ++face) {
      const KeptEdges& half = face % 3 == 0 ? other : own;
      joined.boundaries[face] = half.boundaries[face % 2];
      joined.periodic[face] = half.periodic[face % 2];
      joined.periodic_images[face] = half.images[face % 2];
    }
    return joined;
  }

  // The first of each pair becomes the quadrilateral, and the second goes.
  void rebuild() {
    std::vector<const Seam*> seam_of(cells_.elements.size());
    std::vector<int> homes;
    std::vector<KeptEdges> halves;
    std::vector<Point> nodes;
    for (const Needle& needle : needles_) {
      if (needle.joined < 0) continue;
      const auto& [first, second] = *(seam_of[needle.cell] = &seams_.values[needle.joined]);
      if (second.id != cells_.elements[needle.cell].id) continue;
      homes.push_back(first.rank);
      halves.push_back(half_of(second, first.cell, nodes));
    }
    const std::size_t width = 2 * order_ + 1;
    const Route route(homes, ranks_);
    halves = route.send(halves);
    nodes = route.send(nodes, width);
    std::vector<std::size_t> arrival(seam_of.size());
    for (std::size_t k = 0; k < halves.size(); ++k) arrival[halves[k].partner] = k;

    CellMesh kept;
    for (std::size_t cell = 0; cell < seam_of.size(); ++cell) {
      if (seam_of[cell] == nullptr) {
        kept.copy_cell(cells_, cell, starts_[cell]);
      } else if (const LongEdge& edge = seam_of[cell]->front();
                 edge.id == cells_.elements[cell].id) {
        const KeptEdges own = half_of(edge, cell, kept.points);
        std::copy_n(&nodes[arrival[cell] * width + 1], width - 2, std::back_inserter(kept.points));
        kept.elements.push_back(quadrilateral(edge, own, halves[arrival[cell]]));
        kept.type_of.push_back(static_cast<int>(cells_.types.size()));
      }
    }
    cells_.types.push_back(joined_type(order_));
    cells_.take_cells(std::move(kept), ranks_);
  }

  CellMesh& cells_;
  int order_;
  Communicator ranks_;
  std::vector<std::size_t> starts_;
  std::vector<Needle> needles_;
  EntityTable keys_;
  Tally<Seam> seams_{[](const Seam& a, const Seam& b) {
    return a[0].id < b[0].id ? Seam{a[0], b[0]} : Seam{b[0], a[0]};
  }};
};

}  // namespace

std::int64_t join_thin_triangles(CellMesh& cells, int order, const Communicator& ranks) {
  return NeedleJoiner(cells, order, ranks).run();
}

}  // namespace weft
