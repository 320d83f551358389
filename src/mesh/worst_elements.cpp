#include "mesh/worst_elements.hpp"

#include "mesh/basis.hpp"

namespace weft {
namespace {

// Within 8° of right angles.
constexpr double good_enough = 0.99;

double least_scaled_jacobian(const Mesh& mesh, std::span<const Point> points,
                             const Matrix& derivative) {
  using namespace geometry;
  double least = 1;
  for (int node = 0; node < std::ssize(points); ++node) {
    const auto indices = indices_of_node(node, mesh.order);
    Tangents tangents = identity;
    double lengths = 1;
    for (int axis = 0, stride = 1; axis < mesh.dimension; ++axis, stride *= mesh.order + 1) {
      Point tangent{};
      for (int k = 0; k <= mesh.order; ++k)
        tangent =
            tangent + derivative(indices[axis], k) * points[node + (k - indices[axis]) * stride];
      tangents[axis] = tangent;
      lengths *= length(tangent);
    }
    if (!std::isfinite(lengths)) return -1;
    least = std::min(least, lengths == 0 ? 0 : jacobian(tangents) / lengths);
  }
  return least;
}

struct Grade {
  double scaled_jacobian;
  std::int64_t id;
  std::size_t element;
  int rank;

  // Elements that differ only by rounding go by their numbers.
  bool operator<(const Grade& other) const {
    return std::pair(std::round(1e9 * scaled_jacobian), id) <
           std::pair(std::round(1e9 * other.scaled_jacobian), other.id);
  }
};

void keep_lowest(std::vector<Grade>& grades, std::size_t count) {
  count = std::min(count, grades.size());
  std::partial_sort(grades.begin(), grades.begin() + static_cast<std::ptrdiff_t>(count),
                    grades.end());
  grades.resize(count);
}

}  // namespace

geometry::Bounds finite_bounds(std::span<const Point> points) {
  geometry::Bounds bounds;
  for (const Point& point : points) {
    if (std::isfinite(geometry::length(point))) bounds.include_point(point);
  }
  return bounds;
}

WorstElements find_worst_elements(const Mesh& mesh, std::size_t count, const Communicator& ranks) {
  const std::vector<double> nodes = gauss_lobatto(mesh.order + 1).nodes;
  const Matrix derivative = derivative_matrix(nodes, nodes);
  WorstElements found;
  std::vector<Grade> grades;
  for (std::size_t element = 0; element < mesh.elements.size(); ++element) {
    const double grade = least_scaled_jacobian(mesh, mesh.points_of(element), derivative);
    if (grade <= 0) found.invalid.push_back(element);
    if (grade < good_enough)
      grades.push_back({grade, mesh.elements[element].id, element, ranks.rank()});
  }
  found.total_invalid = ranks.sum(std::ssize(found.invalid));
  keep_lowest(grades, count);
  grades = ranks.gather_to_all<Grade>(grades);
  keep_lowest(grades, count);
  for (const Grade& grade : grades) {
    const std::vector<Point> points = ranks.gather_to_all<Point>(
        grade.rank == ranks.rank() ? mesh.points_of(grade.element) : std::span<const Point>());
    found.worst.push_back(
        {grade.id, grade.scaled_jacobian, finite_bounds(points).centre(), points});
  }
  return found;
}

}  // namespace weft
