#include "mesh/splitting.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "mesh/basis.hpp"
#include "mesh/entities.hpp"
#include "mesh/geometry.hpp"
#include "mesh/lattice.hpp"

namespace weft {
namespace {

// Of those corners of `whole` that are in `part`, where `vertices` has one for each of `whole`.
Corners key_of(CornerSet part, CornerSet whole, std::span<const std::int64_t> vertices) {
  Corners key = no_corners;
  auto next = key.begin();
  for (auto vertex = vertices.begin(); whole != 0; whole &= whole - 1, ++vertex) {
    if ((part >> std::countr_zero(whole) & 1) != 0) *next++ = *vertex;
  }
  std::ranges::sort(key, std::greater());
  return key;
}

// The vertices in the middles of edges, faces and cells. Each is named after the first cell that
// has it, so the ranks agree on it.
class Middles {
 public:
  explicit Middles(std::int64_t first_vertex) : first_vertex_(first_vertex) {}

  void add(const MeshElement& cell, const ShapeTable& shape, CornerSet set) {
    if (is_shared(shape, set))
      names_.add(key_of(set, all(shape), cell.vertices), own_name(cell, set));
    for (std::size_t face = 0; face < shape.faces.size(); ++face) {
      if (!cell.periodic[face] || (set & ~shape.faces[face]) != 0 || !is_shared(shape, set))
        continue;
      names_.add(key_of(set, shape.faces[face], cell.periodic_images[face]),
                 std::numeric_limits<std::int64_t>::max() / 2);
    }
  }
  void combine(const Communicator& ranks) { names_.combine(ranks); }

  std::int64_t vertex(const MeshElement& cell, const ShapeTable& shape, CornerSet set) {
    return set == all(shape) ? own_name(cell, set) : named(key_of(set, all(shape), cell.vertices));
  }
  std::int64_t image(const MeshElement& cell, const ShapeTable& shape, CornerSet set, int face) {
    return named(key_of(set, shape.faces[face], cell.periodic_images[face]));
  }

 private:
  static CornerSet all(const ShapeTable& shape) { return (1U << shape.corners.size()) - 1; }
  static bool is_shared(const ShapeTable& shape, CornerSet set) {
    return !std::has_single_bit(set) && set != all(shape);
  }
  [[nodiscard]] std::int64_t own_name(const MeshElement& cell, CornerSet set) const {
    return first_vertex_ + (cell.id << 8) + set;
  }
  std::int64_t named(const Corners& key) { return key[1] == no_vertex ? key[0] : names_[key]; }

  std::int64_t first_vertex_;
  Tally<std::int64_t> names_{std::ranges::min};
};

MeshElement element_of(const CellPiece& piece, const MeshElement& cell, const ShapeTable& shape,
                       Middles& middles) {
  MeshElement element{.zone = cell.zone, .solid = cell.solid};
  const int corners = 1 << shape.dimension;
  for (int corner = 0; corner < corners; ++corner)
    element.vertices[corner] = middles.vertex(cell, shape, piece.corners[corner]);
  for (int face = 0; face < 2 * shape.dimension; ++face) {
    const int outer = piece.faces[face];
    if (outer < 0) continue;
    element.boundaries[face] = cell.boundaries[outer];
    element.beyond[face] = cell.beyond[outer];
    element.surfaces[face] = cell.surfaces[outer];
    element.periodic[face] = cell.periodic[outer];
    for (int k = 0; k < corners / 2 && cell.periodic[outer]; ++k) {
      element.periodic_images[face][k] =
          middles.image(cell, shape, piece.corners[corner_of_face(face, k)], outer);
    }
  }
  return element;
}

}  // namespace

// As many faces meet at a corner as there are axes, and each axis of its piece leads away from one.
std::vector<CellPiece> pieces_of(CellShape shape) {
  const ShapeTable& table = table_of(shape);
  std::vector<CellPiece> pieces(table.corners.size());
  for (std::size_t corner = 0; corner < pieces.size(); ++corner) {
    CellPiece& piece = pieces[corner];
    piece.corners.fill((1U << pieces.size()) - 1);
    for (int axis = 0, face = 0; face < std::ssize(table.faces); ++face) {
      if ((table.faces[face] >> corner & 1) == 0) continue;
      const int side = 2 * axis++ + face % 2;
      piece.faces[side] = face;
      for (int k = 0; k < 1 << (table.dimension - 1); ++k)
        piece.corners[corner_of_face(side, k)] &= table.faces[face];
    }
  }
  return pieces;
}

std::int64_t first_free_vertex(std::span<const MeshElement> elements, const Communicator& ranks) {
  std::int64_t highest = 0;
  for (const MeshElement& element : elements)
    highest = std::max(highest, std::ranges::max(element.vertices));
  return ranks.max(highest) + 1;
}

void number_elements(Mesh& mesh, const Communicator& ranks) {
  std::int64_t id = ranks.sum_before(std::ssize(mesh.elements));
  for (MeshElement& element : mesh.elements) element.id = id++;
  mesh.total_elements = ranks.sum(std::ssize(mesh.elements));
}

void split_cells(Mesh& mesh, const std::function<CellShape(std::size_t)>& shape_of,
                 const Communicator& ranks) {
  const std::vector<MeshElement> cells = std::exchange(mesh.elements, {});
  std::map<CellShape, std::vector<CellPiece>> pieces;
  Middles middles(first_free_vertex(cells, ranks));
  std::size_t count = 0;
  for (std::size_t c = 0; c < cells.size(); ++c) {
    const CellShape shape = shape_of(c);
    if (!pieces.contains(shape)) pieces[shape] = pieces_of(shape);
    for (const CellPiece& piece : pieces[shape]) {
      for (const CornerSet set : std::span(piece.corners).first(1 << mesh.dimension))
        middles.add(cells[c], table_of(shape), set);
      ++count;
    }
  }
  middles.combine(ranks);

  mesh.elements.reserve(count);
  for (std::size_t c = 0; c < cells.size(); ++c) {
    for (const CellPiece& piece : pieces[shape_of(c)])
      mesh.elements.push_back(element_of(piece, cells[c], table_of(shape_of(c)), middles));
  }
  number_elements(mesh, ranks);
}

void refine(Mesh& mesh, int order, const Communicator& ranks) {
  std::vector<double> halves;
  for (const double side : {-1, 1}) {
    for (const double node : gauss_lobatto(order + 1).nodes) halves.push_back((node + side) / 2);
  }
  const Matrix to_halves = interpolation_matrix(gauss_lobatto(mesh.order + 1).nodes, halves);
  const int side = order + 1;
  const int nodes = lattice_size(side, mesh.dimension);
  std::vector<Point> points;
  points.reserve((mesh.elements.size() * nodes) << mesh.dimension);
  for (std::size_t e = 0; e < mesh.elements.size(); ++e) {
    const std::vector<Point> lattice = resample(to_halves, mesh.dimension, mesh.points_of(e));
    for (int piece = 0; piece < 1 << mesh.dimension; ++piece) {
      const auto [a, b, c] = geometry::indices_of_node(piece, 1);
      for (int node = 0; node < nodes; ++node) {
        const auto [i, j, k] = geometry::indices_of_node(node, order);
        points.push_back(
            lattice[i + a * side + 2 * side * (j + b * side + 2 * side * (k + c * side))]);
      }
    }
  }
  mesh.points = std::move(points);
  mesh.order = order;
  const CellShape cube = mesh.dimension == 2 ? CellShape::quadrilateral : CellShape::hexahedron;
  split_cells(mesh, [&](std::size_t) { return cube; }, ranks);
}

}  // namespace weft
