#include "mesh/quality.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "mesh/first_fault.hpp"
#include "mesh/geometry.hpp"
#include "mesh/reference_element.hpp"

namespace weft {
namespace {

using namespace geometry;

MeshQuality of_no_element() {
  return {.smallest_jacobian = infinity,
          .smallest_scaled_jacobian = infinity,
          .smallest_spacing = infinity};
}

MeshQuality measure_element(const Mesh& mesh, std::span<const Point> points,
                            const ReferenceElement& reference) {
  MeshQuality quality = of_no_element();
  Point axes{};
  for (int node = 0; node < std::ssize(points); ++node) {
    const Tangents tangents = reference.tangents(points, node);
    const Point lengths{length(tangents[0]), length(tangents[1]), length(tangents[2])};
    const double determinant = jacobian(tangents);
    quality.volume += reference.weight(node) * determinant;
    axes = axes + reference.weight(node) * lengths;
    quality.smallest_jacobian = std::min(quality.smallest_jacobian, determinant);
    quality.smallest_scaled_jacobian =
        std::min(quality.smallest_scaled_jacobian, scaled_jacobian(tangents));
    quality.smallest_spacing = std::min(quality.smallest_spacing, reference.spacing(points, node));
  }
  const auto [shortest, longest] = std::ranges::minmax(std::span(axes).first(mesh.dimension));
  quality.largest_aspect_ratio = longest / shortest;
  return quality;
}

// `group_of` gives an element's face its index among the names.
std::vector<BoundarySize> measure_groups(const Mesh& mesh, const std::vector<std::string>& names,
                                         int (*group_of)(const MeshElement&, int face),
                                         const ReferenceElement& reference,
                                         const Communicator& ranks) {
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
        sums[boundary] += reference.face_weight(node) * length(side_across(tangents, face / 2));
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
                           const ReferenceElement& reference) {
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

std::vector<std::pair<std::size_t, std::string_view>> find_flaws(const Mesh& mesh,
                                                                 ThreadPool& pool) {
  const ReferenceElement reference(mesh.dimension, mesh.order);
  std::vector<std::pair<std::size_t, std::string_view>> flaws;
  make_and_take(
      pool, std::ssize(mesh.elements), mesh.nodes_per_element(),
      [&](std::size_t element) { return find_flaw(mesh, mesh.points_of(element), reference); },
      [&](std::size_t element, std::string_view flaw) {
        if (!flaw.empty()) flaws.emplace_back(element, flaw);
      });
  return flaws;
}

}  // namespace

MeshQuality measure_quality(const Mesh& mesh, const Communicator& ranks, ThreadPool& pool) {
  const ReferenceElement reference(mesh.dimension, mesh.order);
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

bool are_elements_valid(const Mesh& mesh, const Communicator& ranks, ThreadPool& pool) {
  return !ranks.any(!find_flaws(mesh, pool).empty());
}

void validate_elements(const Mesh& mesh, const Place& place, const Communicator& ranks,
                       const std::string& fix, ThreadPool& pool) {
  const auto flaws = find_flaws(mesh, pool);
  const std::int64_t count = ranks.sum(std::ssize(flaws));
  const std::string others = count > 1 ? fmt::format(" ({} elements are invalid)", count) : "";

  FirstFault fault;
  for (const auto& flaw : flaws) {
    fault.note(mesh.elements[flaw.first].id, [&] {
      return fmt::format("{} {}{}", describe_element(mesh, flaw.first), flaw.second, others);
    });
  }
  fault.throw_if_any(
      place, fix.empty() ? "refine the mesh there, or check the order of its corners" : fix, ranks);
}

}  // namespace weft
