#include "formats/meshes/flat_cells.hpp"

#include <bit>

#include "mesh/splitting.hpp"

namespace weft {
namespace {

using namespace geometry;

// A tetrahedron, with its corners in an order that has an edge of interest last.
struct Wedge {
  const CellType* type = nullptr;
  std::span<const Point> nodes;
  std::array<int, 4> corners{};

  // From barycentric coordinates, in that order.
  [[nodiscard]] Point at(const std::array<double, 4>& shares) const {
    Point reference{};
    for (int k = 0; k < 4; ++k) {
      if (corners[k] > 0) reference[corners[k] - 1] = shares[k];
    }
    Point offset{};
    for (auto node = nodes.begin(); const double weight : node_weights(*type, reference))
      offset = offset + weight * (*node++ - nodes[0]);
    return nodes[0] + offset;
  }
  [[nodiscard]] Point corner(int k) const { return nodes[corner_nodes(*type)[corners[k]]]; }

  // Into the cell, if the two faces on its first edge are all but one surface.
  [[nodiscard]] std::optional<Point> normal_if_flat() const {
    constexpr double step = 0.01;
    const Point middle = at({0.5, 0.5, 0, 0});
    const Point along = at({0.5 - step, 0.5 + step, 0, 0}) - middle;
    const Point one = unit(cross(along, at({0.5 - step, 0.5 - step, 2 * step, 0}) - middle));
    const Point other = unit(cross(at({0.5 - step, 0.5 - step, 0, 2 * step}) - middle, along));
    if (!(dot(one, other) > 0.95)) return std::nullopt;
    const double volume =
        jacobian({corner(1) - corner(0), corner(2) - corner(0), corner(3) - corner(0)});
    return (volume > 0 ? 1 : -1) * unit(one + other);
  }

  // How far the middle of its last edge may move that way, before a half loses half its volume.
  [[nodiscard]] double room_along(const Point& way) const {
    const Point middle = 0.5 * (corner(2) + corner(3));
    double room = 0.25 * length(corner(3) - corner(2));
    for (const int end : {2, 3}) {
      const Point base = cross(corner(1) - corner(0), corner(end) - corner(0));
      const double loss = -dot(base, way) / dot(base, middle - corner(0));
      if (loss > 0) room = std::min(room, 0.5 / loss);
    }
    return room;
  }
};

struct Halving {
  bool is_wanted = false;
  bool is_barred = false;
  Point way{};
  double room = infinity;
  std::int64_t first_cell = std::numeric_limits<std::int64_t>::max();
};

Halving agreed(const Halving& a, const Halving& b) {
  return {a.is_wanted || b.is_wanted, a.is_barred || b.is_barred,
          !b.is_wanted || (a.is_wanted && a.way < b.way) ? a.way : b.way, std::min(a.room, b.room),
          std::min(a.first_cell, b.first_cell)};
}

class EdgeHalver {
 public:
  EdgeHalver(CellMesh& cells, const Communicator& ranks)
      : cells_(cells), ranks_(ranks), starts_(cells.first_points()) {}

  std::int64_t run() {
    const std::vector<unsigned> borders = find_borders();
    for (std::size_t cell = 0; cell < starts_.size(); ++cell) want_edges(cell, borders[cell]);
    if (!ranks_.any(!edges_.values.empty())) return 0;
    for (std::size_t cell = 0; cell < starts_.size(); ++cell) bar_edges(cell, borders[cell]);
    edges_.combine(ranks_);
    std::vector<CornerSet> chosen(starts_.size());
    for (std::size_t cell = 0; cell < starts_.size(); ++cell) chosen[cell] = choose_edge(cell);
    for (const auto& [key, halving] : choices_) edges_.add(key, halving);
    edges_.combine(ranks_);
    return rebuild(chosen);
  }

 private:
  static std::vector<CornerSet> pairs_of(std::size_t corners) {
    std::vector<CornerSet> pairs;
    for (std::size_t a = 0; a < corners; ++a) {
      for (std::size_t b = 0; b < a; ++b) pairs.push_back(1U << a | 1U << b);
    }
    return pairs;
  }
  [[nodiscard]] Corners key_of(std::size_t cell, CornerSet edge) const {
    const auto& vertices = cells_.elements[cell].vertices;
    return face_key({vertices[std::countr_zero(edge)], vertices[std::bit_width(edge) - 1],
                     no_vertex, no_vertex});
  }
  [[nodiscard]] Wedge wedge_of(std::size_t cell, CornerSet edge) const {
    const CellType& type = cells_.types[cells_.type_of[cell]];
    Wedge wedge{
        &type, std::span(cells_.points).subspan(starts_[cell], type.places.size()), {0, 1, 2, 3}};
    std::ranges::stable_partition(wedge.corners, [&](int k) { return (edge >> k & 1) == 0; });
    return wedge;
  }

  // For each cell, a bit for each face that is named, or has no like cell beyond it.
  [[nodiscard]] std::vector<unsigned> find_borders() const {
    constexpr int is_shared = -1;
    Tally<int> zones([](int a, int b) { return a == b ? is_shared : std::max(a, b); });
    std::vector<int> places;
    for (std::size_t cell = 0; cell < starts_.size(); ++cell) {
      for (int face = 0; face < cells_.faces(cell); ++face)
        places.push_back(
            zones.add(face_key(cells_.corners(cell, face)), cells_.elements[cell].zone));
    }
    zones.combine(ranks_);
    std::vector<unsigned> borders(starts_.size());
    auto place = places.begin();
    for (std::size_t cell = 0; cell < starts_.size(); ++cell) {
      for (int face = 0; face < cells_.faces(cell); ++face) {
        if (zones.values[*place++] != is_shared ||
            cells_.elements[cell].boundaries[face] != no_boundary)
          borders[cell] |= 1U << face;
      }
    }
    return borders;
  }

  void want_edges(std::size_t cell, unsigned borders) {
    if (cells_.shape(cell) != CellShape::tetrahedron || std::popcount(borders) != 2) return;
    const std::vector<CornerSet>& faces = table_of(CellShape::tetrahedron).faces;
    const CornerSet inner = faces[std::countr_zero(borders)] ^ faces[std::bit_width(borders) - 1];
    if (const std::optional<Point> normal = wedge_of(cell, inner).normal_if_flat())
      edges_.add(key_of(cell, inner), {true, false, *normal});
  }

  void bar_edges(std::size_t cell, unsigned borders) {
    const ShapeTable& shape = table_of(cells_.shape(cell));
    for (const CornerSet edge : pairs_of(shape.corners.size())) {
      bool is_barred = cells_.shape(cell) != CellShape::tetrahedron;
      for (std::size_t face = 0; face < shape.faces.size(); ++face)
        is_barred |= (borders >> face & 1) != 0 && (shape.faces[face] & edge) == edge;
      edges_.add(key_of(cell, edge), {false, is_barred});
    }
  }

  // A cell is halved only once at a time, at the lowest of its edges that are wanted.
  CornerSet choose_edge(std::size_t cell) {
    std::map<Corners, CornerSet> wanted;
    if (cells_.shape(cell) != CellShape::tetrahedron) return 0;
    for (const CornerSet edge : pairs_of(4)) {
      const Halving& halving = edges_[key_of(cell, edge)];
      if (halving.is_wanted && !halving.is_barred) wanted[key_of(cell, edge)] = edge;
    }
    for (const auto& [key, edge] : wanted) {
      choices_.emplace_back(key, Halving{.is_barred = key != wanted.begin()->first,
                                         .room = wedge_of(cell, edge).room_along(edges_[key].way),
                                         .first_cell = cells_.elements[cell].id});
    }
    return wanted.empty() ? 0 : wanted.begin()->second;
  }

  // The half in which the middle takes the place of one end of the edge.
  void add_half(CellMesh& mended, std::size_t cell, Wedge wedge, std::int64_t middle,
                const Point& shift) const {
    const int end = wedge.corners[2];
    MeshElement& half = mended.elements.emplace_back(cells_.elements[cell]);
    half.vertices[end] = middle;
    for (int face = 0; face < 4; ++face) {
      if ((table_of(CellShape::tetrahedron).faces[face] >> end & 1) == 0) continue;
      half.boundaries[face] = no_boundary;
      half.periodic[face] = false;
    }
    mended.type_of.push_back(cells_.type_of[cell]);
    const int order = wedge.type->order;
    for (auto node = wedge.nodes.begin(); const auto& [i, j, k] : wedge.type->places) {
      const Point& own = *node++;
      const std::array steps{order - i - j - k, i, j, k};
      const auto share = [&](int corner) { return 1.0 * steps[wedge.corners[corner]] / order; };
      mended.points.push_back(
          steps[end] == 0 ? own
                          : wedge.at({share(0), share(1), share(2) / 2, share(3) + share(2) / 2}) +
                                share(2) * shift);
    }
  }

  std::int64_t rebuild(const std::vector<CornerSet>& chosen) {
    const std::int64_t first_vertex = first_free_vertex(cells_.elements, ranks_);
    std::int64_t count = 0;
    CellMesh mended;
    for (std::size_t cell = 0; cell < chosen.size(); ++cell) {
      if (chosen[cell] == 0 || edges_[key_of(cell, chosen[cell])].is_barred) {
        mended.copy_cell(cells_, cell, starts_[cell]);
        continue;
      }
      const Halving halving = edges_[key_of(cell, chosen[cell])];
      count += halving.first_cell == cells_.elements[cell].id ? 1 : 0;
      Wedge wedge = wedge_of(cell, chosen[cell]);
      for (int end = 0; end < 2; ++end) {
        add_half(mended, cell, wedge, first_vertex + halving.first_cell,
                 halving.room * halving.way);
        std::swap(wedge.corners[2], wedge.corners[3]);
      }
    }
    cells_.take_cells(std::move(mended), ranks_);
    return ranks_.sum(count);
  }

  CellMesh& cells_;
  Communicator ranks_;
  std::vector<std::size_t> starts_;  // Of each cell's points.
  Tally<Halving> edges_{agreed};
  std::vector<std::pair<Corners, Halving>> choices_;
};

}  // namespace

std::int64_t halve_flat_cells(CellMesh& cells, const Communicator& ranks) {
  constexpr int most_passes = 3;
  std::int64_t total = 0;
  for (int pass = 0; pass < most_passes; ++pass) {
    const std::int64_t count = EdgeHalver(cells, ranks).run();
    if (count == 0) break;
    total += count;
  }
  return total;
}

}  // namespace weft
