#include "mesh/worst_elements.hpp"

#include "mesh/reference_element.hpp"

namespace weft {
namespace {

// Within 8° of right angles.
constexpr double good_enough = 0.99;

double least_scaled_jacobian(std::span<const Point> points, const ReferenceElement& reference) {
  if (!geometry::are_finite(points)) return -1;
  double least = 1;
  for (int node = 0; node < reference.nodes(); ++node)
    least = std::min(least, scaled_jacobian(reference.tangents(points, node)));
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
  const ReferenceElement reference(mesh.dimension, mesh.order);
  WorstElements found;
  std::vector<Grade> grades;
  for (std::size_t element = 0; element < mesh.elements.size(); ++element) {
    const double grade = least_scaled_jacobian(mesh.points_of(element), reference);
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
