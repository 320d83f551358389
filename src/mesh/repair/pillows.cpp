#include "mesh/repair/pillows.hpp"

#include "mesh/lattice.hpp"
#include "mesh/repair/health.hpp"
#include "mesh/splitting.hpp"

namespace weft {
namespace {

using namespace geometry;

bool has_straight_angle(const Mesh& mesh, std::size_t e, const ReferenceElement& reference) {
  const MeshElement& element = mesh.elements[e];
  for (int corner = 0; corner < 4; ++corner) {
    if (element.boundaries[corner % 2] == no_boundary ||
        element.boundaries[2 + corner / 2] == no_boundary)
      continue;
    const Tangents along =
        reference.tangents(mesh.points_of(e), node_at_corner(corner, mesh.order));
    if ((corner % 3 == 0 ? 1 : -1) * dot(unit(along[0]), unit(along[1])) < -0.9) return true;
  }
  return false;
}

// Of the polynomial through a square of Gauss-Lobatto nodes.
Point value_at(const Point& at, std::span<const Point> lattice, int order) {
  const Matrix weights = interpolation_matrix(gauss_lobatto(order + 1).nodes, at);
  Point sum{};
  for (int node = 0; node < std::ssize(lattice); ++node) {
    const auto [i, j, k] = indices_of_node(node, order);
    sum = sum + weights(0, i) * weights(1, j) * lattice[node];
  }
  return sum;
}

struct Padding {
  MeshElement element;
  std::vector<Point> corners;  // In the reference element of the whole.
};

// The element on a face, or the core for -1.
Padding padding_on(int face, const MeshElement& whole, std::int64_t first_vertex) {
  Padding part{{.zone = whole.zone}};
  for (int corner = 0; corner < 4; ++corner) {
    const bool is_outer = face >= 0 && (corner >> (face / 2) & 1) == face % 2;
    const int own = face < 0 || is_outer ? corner : corner ^ 1 << (face / 2);
    part.element.vertices[corner] = is_outer ? whole.vertices[own] : first_vertex + own;
    const double reach = is_outer ? 1 : 0.4;
    part.corners.push_back({own % 2 == 1 ? reach : -reach, own / 2 == 1 ? reach : -reach, 0});
  }
  if (face < 0) return part;
  part.element.boundaries[face] = whole.boundaries[face];
  part.element.beyond[face] = whole.beyond[face];
  part.element.periodic[face] = whole.periodic[face];
  part.element.periodic_images[face] = whole.periodic_images[face];
  return part;
}

}  // namespace

bool pillow(Mesh& mesh, std::vector<Point>& straight, int degree, const std::vector<bool>& suspects,
            const Communicator& ranks) {
  const ReferenceElement reference(2, mesh.order);
  std::vector<bool> is_padded(suspects.size());
  for (std::size_t e = 0; e < suspects.size(); ++e)
    is_padded[e] = suspects[e] && has_straight_angle(mesh, e, reference);
  if (!ranks.any(std::ranges::count(is_padded, true) > 0)) return false;

  const Matrix from_corners = between_orders(1, degree);
  const Matrix to_mesh = between_orders(degree, mesh.order);
  const std::int64_t first_vertex = first_free_vertex(mesh.elements, ranks);
  std::vector<MeshElement> elements;
  std::vector<Point> points;
  std::vector<Point> corners;
  for (std::size_t e = 0; e < is_padded.size(); ++e) {
    const MeshElement& whole = mesh.elements[e];
    const std::span own = std::span(straight).subspan(4 * e, 4);
    if (!is_padded[e]) {
      elements.push_back(whole);
      std::ranges::copy(mesh.points_of(e), std::back_inserter(points));
      std::ranges::copy(own, std::back_inserter(corners));
      continue;
    }
    for (int face = -1; face < 4; ++face) {
      const Padding part = padding_on(face, whole, first_vertex + 4 * whole.id);
      elements.push_back(part.element);
      for (const Point& at : part.corners) corners.push_back(value_at(at, own, 1));
      std::vector<Point> lattice = resample(from_corners, 2, part.corners);
      for (Point& at : lattice) at = value_at(at, mesh.points_of(e), mesh.order);
      std::ranges::copy(resample(to_mesh, 2, lattice), std::back_inserter(points));
    }
  }
  mesh.elements = std::move(elements);
  mesh.points = std::move(points);
  straight = std::move(corners);
  number_elements(mesh, ranks);
  return true;
}

}  // namespace weft
