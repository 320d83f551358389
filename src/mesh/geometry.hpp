// Points as vectors, bounding boxes, and where an element's faces and corners are among its nodes.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "mesh/mesh.hpp"
#include "ranks/communicator.hpp"

namespace weft::geometry {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

inline Point operator+(const Point& a, const Point& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}
inline Point operator-(const Point& a, const Point& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
inline Point operator*(double scale, const Point& a) {
  return {scale * a[0], scale * a[1], scale * a[2]};
}
inline double dot(const Point& a, const Point& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
inline Point cross(const Point& a, const Point& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
inline double length(const Point& a) { return std::sqrt(dot(a, a)); }

// The derivatives of position along the reference axes. In 2D the third is the unit vector along z.
using Tangents = std::array<Point, 3>;
inline double jacobian(const Tangents& t) { return dot(t[0], cross(t[1], t[2])); }
// Towards the high side of an axis, as long as the side that the other two span is large.
inline Point side_across(const Tangents& t, int axis) {
  return cross(t[(axis + 1) % 3], t[(axis + 2) % 3]);
}
// The least distance between opposite sides of the parallelepiped that they span, with the sign of
// their Jacobian.
double height_between(const Tangents& t, int dimension);

// Row by row.
using Matrix3 = std::array<Point, 3>;
inline constexpr Matrix3 identity{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
inline Point operator*(const Matrix3& m, const Point& a) {
  return {dot(m[0], a), dot(m[1], a), dot(m[2], a)};
}
inline Matrix3 transposed(const Matrix3& m) {
  return {{{m[0][0], m[1][0], m[2][0]}, {m[0][1], m[1][1], m[2][1]}, {m[0][2], m[1][2], m[2][2]}}};
}
inline Point unit(const Point& a) { return 1 / length(a) * a; }
// About an axis of unit length.
Matrix3 rotation(const Point& axis, double angle);
// The angle about such an axis that leads from one vector to another.
double angle_about(const Point& axis, const Point& from, const Point& to);

// Starts empty.
struct Bounds {
  Point min{infinity, infinity, infinity};
  Point max{-infinity, -infinity, -infinity};

  void include(const Bounds& other) {
    for (int axis = 0; axis < 3; ++axis) {
      min[axis] = std::min(min[axis], other.min[axis]);
      max[axis] = std::max(max[axis], other.max[axis]);
    }
  }
  void include_point(const Point& point) { include({point, point}); }
  // Collective.
  void include_all_ranks(const Communicator& ranks);

  [[nodiscard]] bool contains(const Point& point) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (!(point[axis] >= min[axis] && point[axis] <= max[axis])) return false;
    }
    return true;
  }
  [[nodiscard]] bool overlaps(const Bounds& other) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (other.max[axis] < min[axis] || other.min[axis] > max[axis]) return false;
    }
    return true;
  }
  [[nodiscard]] Point centre() const { return 0.5 * (min + max); }
  [[nodiscard]] Point extent() const { return max - min; }
  // The largest coordinate, which sets the size of rounding errors.
  [[nodiscard]] double magnitude() const {
    return std::max({-min[0], -min[1], -min[2], max[0], max[1], max[2]});
  }
};

Bounds bounds_of(std::span<const Point> points);
inline bool are_finite(std::span<const Point> points) {
  return std::ranges::all_of(points, [](const Point& p) { return std::isfinite(dot(p, p)); });
}

// A node's position along each axis.
inline std::array<int, 3> indices_of_node(int node, int order) {
  const int side = order + 1;
  return {node % side, node / side % side, node / (side * side)};
}
int node_at_corner(int corner, int order);
// For each face, in the face's own order.
std::vector<std::vector<int>> nodes_of_faces(const Mesh& mesh);
Point mean_of(std::span<const Point> points, std::span<const int> nodes);
// Where the middle of the reference element lies, and then those of its faces.
std::vector<Point> middles_of(const Mesh& mesh, std::size_t element);
// 1 if a face's own axes and its outward normal are right-handed, and else -1.
inline int handedness_of_face(int face) { return (face % 2 == 1) == (face / 2 != 1) ? 1 : -1; }
// The outward normal times the area, from the face's corners alone.
Point outward_area(const Mesh& mesh, std::size_t element, int face);

// For messages: "(x, y)", and "element 7 at (x, y)", counting from 1 as mesh files do.
std::string describe(const Point& point, int dimension);
std::string describe_element(const Mesh& mesh, std::size_t element);

}  // namespace weft::geometry
