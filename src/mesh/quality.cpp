#include "mesh/quality.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "mesh/basis.hpp"
#include "mesh/first_fault.hpp"
#include "mesh/geometry.hpp"

namespace weft {
namespace {

using namespace geometry;

// The reference element's nodes, with their weights and derivatives.
class Reference {
 public:
  explicit Reference(const Mesh& mesh)
      : dimension_(mesh.dimension),
        side_(mesh.order + 1),
        rule_(gauss_lobatto(side_)),
        derivative_(derivative_matrix(rule_.nodes, rule_.nodes)),
        strides_{1, side_, side_ * side_} {
    for (int node = 0; node < mesh.nodes_per_element(); ++node) {
      indices_.push_back(indices_of_node(node, mesh.order));
    }
  }

  [[nodiscard]] double weight(int node) const {
    double product = 1;
    for (int axis = 0; axis < dimension_; ++axis) product *= rule_.weights[indices_[node][axis]];
    return product;
  }
  [[nodiscard]] double face_weight(int node) const { return weight(node) / rule_.weights[0]; }

  [[nodiscard]] Tangents tangents(std::span<const Point> points, int node) const {
    Tangents result{Point{}, Point{}, Point{0, 0, 1}};
    for (int axis = 0; axis < dimension_; ++axis) {
      const int i = indices_[node][axis];
      Point sum{};
      for (int k = 0; k < side_; ++k) {
        sum = sum + derivative_(i, k) * points[node + (k - i) * strides_[axis]];
      }
      result[axis] = sum;
    }
    return result;
  }

  // The distance to the nearest of the nodes that come just before it along an axis.
  [[nodiscard]] double spacing(std::span<const Point> points, int node) const {
    double nearest = infinity;
    for (int axis = 0; axis < dimension_; ++axis) {
      if (indices_[node][axis] == 0) continue;
      nearest = std::min(nearest, length(points[node] - points[node - strides_[axis]]));
    }
    return nearest;
  }

 private:
  int dimension_;
  int side_;
  Quadrature rule_;
  Matrix derivative_;
  std::array<int, 3> strides_;
  std::vector<std::array<int, 3>> indices_;
};

MeshQuality of_no_element() {
  return {.smallest_jacobian = infinity,
          .smallest_scaled_jacobian = infinity,
          .smallest_spacing = infinity};
}

MeshQuality measure_element(const Mesh& mesh, std::span<const Point> points,
                            const Reference& reference) {
  MeshQuality quality = of_no_element();
  Point axes{};
  for (int node = 0; node < std::ssize(points); ++node) {
    const Tangents tangents = reference.tangents(points, node);
    const Point lengths{length(tangents[0]), length(tangents[1]), length(tangents[2])};
    const double determinant = jacobian(tangents);
    const double scaled =
        determinant == 0 ? 0 : determinant / (lengths[0] * lengths[1] * lengths[2]);
    quality.volume += reference.weight(node) * determinant;
    axes = axes + reference.weight(node) * lengths;
    quality.smallest_jacobian = std::min(quality.smallest_jacobian, determinant);
    quality.smallest_scaled_jacobian = std::min(quality.smallest_scaled_jacobian, scaled);
    quality.smallest_spacing = std::min(quality.smallest_spacing, reference.spacing(points, node));
  }
  const auto [shortest, longest] = std::ranges::minmax(std::span(axes).first(mesh.dimension));
  quality.largest_aspect_ratio = longest / shortest;
  return quality;
}

// `group_of` gives an element's face its index among the names.
std::vector<BoundarySize> measure_groups(const Mesh& mesh, const std::vector<std::string>& names,
                                         int (*group_of)(const MeshElement&, int face),
                                         const Reference& reference, const Communicator& ranks) {
  const auto nodes = nodes_of_faces(mesh);
  std::vector<std::int64_t> faces(names.size());
  // Wider than the result, so that the order of the elements does not show in it.
  std::vector<long double> sums(faces.size());
  for (std::size_t element = 0; element < mesh.elements.size(); ++element) {
    for (int face = 0; face < 2 * mesh.dimension; ++face) {
      const int boundary = group_of(mesh.elements[element], face);
      if (boundary == no_boundary) continue;
      ++faces[boundary];
      for (const int node : nodes[face]) {
        const Tangents tangents = reference.tangents(mesh.points_of(element), node);
        const Point normal = cross(tangents[(face / 2 + 1) % 3], tangents[(face / 2 + 2) % 3]);
        sums[boundary] += reference.face_weight(node) * length(normal);
      }
    }
  }
  ranks.reduce(faces, Combine::sum);
  std::vector<double> areas(sums.begin(), sums.end());
  ranks.reduce(areas, Combine::sum);

  std::vector<BoundarySize> sizes(faces.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    sizes[i] = {names[i], faces[i], areas[i]};
  }
  return sizes;
}

// Empty if the element is sound.
std::string_view find_flaw(const Mesh& mesh, std::span<const Point> points,
                           const Reference& reference) {
  // Rounding of the coordinates leaves each tangent about this uncertain.
  const double noise = 4 * std::numeric_limits<double>::epsilon() * mesh.order * mesh.order *
                       bounds_of(points).magnitude();
  bool positive = false;
  bool negative = false;
  bool zero = false;
  for (int node = 0; node < std::ssize(points); ++node) {
    const Tangents tangents = reference.tangents(points, node);
    const double determinant = jacobian(tangents);
    if (!std::isfinite(determinant)) return "has a coordinate that is not finite";
    const double a = length(tangents[0]);
    const double b = length(tangents[1]);
    const double sensitivity = mesh.dimension == 2 ? a + b : a * b + (a + b) * length(tangents[2]);
    if (std::abs(determinant) <= noise * sensitivity) {
      zero = true;
    } else {
      (determinant > 0 ? positive : negative) = true;
    }
  }
  if (negative && positive) return "is tangled, inverted in part: its Jacobian changes sign";
  if (negative) return "is inverted: its Jacobian is negative";
  return zero ? "is degenerate: its Jacobian vanishes" : "";
}

}  // namespace

MeshQuality measure_quality(const Mesh& mesh, const Communicator& ranks, ThreadPool& pool) {
  const Reference reference(mesh);
  MeshQuality own = of_no_element();
  make_and_take(
      pool, std::ssize(mesh.elements), mesh.nodes_per_element(),
      [&](std::size_t element) {
        return measure_element(mesh, mesh.points_of(element), reference);
      },
      [&](std::size_t /*element*/, const MeshQuality& one) {
        own.volume += one.volume;
        own.largest_aspect_ratio = std::max(own.largest_aspect_ratio, one.largest_aspect_ratio);
        for (const auto least :
             {&MeshQuality::smallest_jacobian, &MeshQuality::smallest_scaled_jacobian,
              &MeshQuality::smallest_spacing})
          own.*least = std::min(own.*least, one.*least);
      });
  Bounds bounds = bounds_of(mesh.points);
  bounds.include_all_ranks(ranks);
  const auto boundary_of = [](const MeshElement& of, int face) { return of.boundaries[face]; };
  const auto surface_of = [](const MeshElement& of, int face) { return of.surfaces[face].surface; };
  return {.elements = ranks.sum(std::ssize(mesh.elements)),
          .volume = ranks.sum(own.volume),
          .smallest_jacobian = ranks.min(own.smallest_jacobian),
          .smallest_scaled_jacobian = ranks.min(own.smallest_scaled_jacobian),
          .largest_aspect_ratio = ranks.max(own.largest_aspect_ratio),
          .smallest_spacing = ranks.min(own.smallest_spacing),
          .min = bounds.min,
          .max = bounds.max,
          .boundaries = measure_groups(mesh, mesh.boundary_names, boundary_of, reference, ranks),
          .surfaces = measure_groups(mesh, mesh.surface_names, surface_of, reference, ranks)};
}

void validate_elements(const Mesh& mesh, const Place& place, const Communicator& ranks,
                       const std::string& fix, ThreadPool& pool) {
  const Reference reference(mesh);
  std::vector<std::pair<std::size_t, std::string_view>> flaws;
  make_and_take(
      pool, std::ssize(mesh.elements), mesh.nodes_per_element(),
      [&](std::size_t element) { return find_flaw(mesh, mesh.points_of(element), reference); },
      [&](std::size_t element, std::string_view flaw) {
        if (!flaw.empty()) flaws.emplace_back(element, flaw);
      });
  const std::int64_t count = ranks.sum(std::ssize(flaws));
  const std::string others = count > 1 ? fmt::format(" ({} elements are invalid)", count) : "";

  FirstFault fault;
  for (const auto& flaw : flaws) {
    fault.note(mesh.elements[flaw.first].id, [&] {
      return fmt::format("{} {}{}", describe_element(mesh, flaw.first), flaw.second, others);
    });
  }
  fault.throw_if_any(place,
                     fix.empty() ? "check the order of its corners, or refine the mesh there; for "
                                   "curved elements from Gmsh, set Mesh.HighOrderOptimize = 2"
                                 : fix,
                     ranks);
}

}  // namespace weft
