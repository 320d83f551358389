#include "mesh/geometry.hpp"

#include <fmt/core.h>

#include "mesh/entities.hpp"

#include "mesh/lattice.hpp"

namespace weft::geometry {

void Bounds::include_all_ranks(const Communicator& ranks) {
  ranks.reduce(min, Combine::min);
  ranks.reduce(max, Combine::max);
}

Bounds bounds_of(std::span<const Point> points) {
  Bounds bounds;
  for (const Point& point : points) bounds.include_point(point);
  return bounds;
}

double height_between(const Tangents& t, int dimension) {
  double largest_side = 0;
  for (int axis = 0; axis < dimension; ++axis)
    largest_side = std::max(largest_side, length(side_across(t, axis)));
  return largest_side > 0 ? jacobian(t) / largest_side : 0;
}

Matrix3 rotation(const Point& axis, double angle) {
  Matrix3 columns = identity;
  for (Point& column : columns) {
    const Point across = cross(axis, column);
    column = column + std::sin(angle) * across + (1 - std::cos(angle)) * cross(axis, across);
  }
  return transposed(columns);
}

double angle_about(const Point& axis, const Point& from, const Point& to) {
  return std::atan2(dot(axis, cross(from, to)), dot(from, to) - dot(from, axis) * dot(to, axis));
}

std::vector<Point> middles_of(const Mesh& mesh, std::size_t element) {
  const Matrix matrix = interpolation_matrix(gauss_lobatto(mesh.order + 1).nodes, equispaced(3));
  const std::vector<Point> lattice = resample(matrix, mesh.dimension, mesh.points_of(element));
  const std::size_t middle = lattice.size() / 2;
  std::vector middles{lattice[middle]};
  for (std::size_t stride = 1; stride < lattice.size(); stride *= 3)
    middles.insert(middles.end(), {lattice[middle - stride], lattice[middle + stride]});
  return middles;
}

int node_at_corner(int corner, int order) {
  const int side = order + 1;
  return order * ((corner & 1) + side * ((corner >> 1 & 1) + side * (corner >> 2)));
}

std::vector<std::vector<int>> nodes_of_faces(const Mesh& mesh) {
  std::vector<std::vector<int>> faces(static_cast<std::size_t>(2) * mesh.dimension);
  for (int node = 0; node < mesh.nodes_per_element(); ++node) {
    const auto indices = indices_of_node(node, mesh.order);
    for (int face = 0; face < std::ssize(faces); ++face) {
      if (indices[face / 2] == face % 2 * mesh.order) faces[face].push_back(node);
    }
  }
  return faces;
}

Point mean_of(std::span<const Point> points, std::span<const int> nodes) {
  Point sum{};
  for (const int node : nodes) sum = sum + points[node];
  return 1 / static_cast<double>(nodes.size()) * sum;
}

Point outward_area(const Mesh& mesh, std::size_t element, int face) {
  const auto at = [&](int corner) {
    return mesh.points_of(element)[node_at_corner(corner_of_face(face, corner), mesh.order)];
  };
  return handedness_of_face(face) * (mesh.dimension == 2
                                         ? cross(at(1) - at(0), {0, 0, 1})
                                         : 0.5 * cross(at(3) - at(0), at(2) - at(1)));
}

std::string describe(const Point& point, int dimension) {
  if (dimension == 2) return fmt::format("({:.6g}, {:.6g})", point[0], point[1]);
  return fmt::format("({:.6g}, {:.6g}, {:.6g})", point[0], point[1], point[2]);
}

std::string describe_element(const Mesh& mesh, std::size_t element) {
  Bounds bounds;
  for (const Point& point : mesh.points_of(element)) {
    if (std::isfinite(length(point))) bounds.include_point(point);
  }
  std::string name = fmt::format("element {}", mesh.elements[element].id + 1);
  if (bounds.min[0] > bounds.max[0]) return name;
  return name + " at " + describe(bounds.centre(), mesh.dimension);
}

}  // namespace weft::geometry
