#include "domains/on_elements/mesh_map.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "expression/host_function.hpp"
#include "mesh/entities.hpp"
#include "mesh/first_fault.hpp"
#include "mesh/geometry.hpp"
#include "mesh/quality.hpp"

namespace weft {
namespace {

using namespace geometry;
using Map = std::function<Point(const Point&)>;

struct PeriodicFace {
  std::size_t element = 0;
  int side = 0;
  Point shift{};  // To its image.
};

std::vector<PeriodicFace> find_periodic_faces(const Mesh& mesh, const Communicator& ranks) {
  const auto nodes = nodes_of_faces(mesh);
  const auto centre_of = [&](const PeriodicFace& face) {
    return mean_of(mesh.points_of(face.element), nodes[face.side]);
  };

  // The two faces of a pair meet under the lower of their names, and add up their centres.
  std::vector<PeriodicFace> faces;
  std::vector<int> pair_of;
  EntityTable pairs;
  std::vector<Point> sums;
  for (std::size_t e = 0; e < mesh.elements.size(); ++e) {
    for (int side = 0; side < 2 * mesh.dimension; ++side) {
      if (!mesh.elements[e].periodic[side]) continue;
      Corners image = mesh.elements[e].periodic_images[side];
      if (mesh.dimension == 2) image[2] = image[3] = no_vertex;
      const Corners own = face_corners(mesh.elements[e], side, mesh.dimension);
      const int pair = pairs.insert(std::min(standard_view(own), standard_view(image)));
      faces.push_back({e, side});
      pair_of.push_back(pair);
      sums.resize(pairs.keys().size());
      sums[pair] = sums[pair] + centre_of(faces.back());
    }
  }
  Rendezvous(pairs.keys(), ranks).combine(sums, [](const Point& a, const Point& b) {
    return a + b;
  });
  for (std::size_t i = 0; i < faces.size(); ++i) {
    faces[i].shift = sums[pair_of[i]] - 2 * centre_of(faces[i]);
  }
  return faces;
}

// The map may change a period, but by the same amount all over a face.
void require_periodic(const Mesh& mesh, const Map& map, const Place& place,
                      const Communicator& ranks) {
  const auto nodes = nodes_of_faces(mesh);
  FirstFault fault;
  for (const PeriodicFace& face : find_periodic_faces(mesh, ranks)) {
    const std::span<const Point> points = mesh.points_of(face.element);
    Bounds moved;
    Bounds periods;
    for (const int node : nodes[face.side]) {
      const Point here = map(points[node]);
      moved.include_point(here);
      periods.include_point(map(points[node] + face.shift) - here);
    }
    const double tolerance = 1e-5 * length(moved.extent()) + 1e-13 * moved.magnitude();
    if (!(length(periods.extent()) > tolerance && std::isfinite(length(periods.extent()))))
      continue;
    fault.note(mesh.elements[face.element].id, [&] {
      const Point& corner = points[nodes[face.side].front()];
      return fmt::format("the map gives different shapes to the periodic faces at {} and {}",
                         describe(corner, mesh.dimension),
                         describe(corner + face.shift, mesh.dimension));
    });
  }
  fault.throw_if_any(place,
                     "use a map that moves both periodic sides alike, such as a sine with "
                     "the domain's period",
                     ranks);
}

}  // namespace

void apply_map(Mesh& mesh, const input::Value& key, const Communicator& ranks) {
  const expression::HostFunction function(
      key.expression(expression::Shape::vector, {.position = true}).components);
  const Map map = [&](const Point& point) {
    Point moved{};
    function(point, 0, std::span(moved).first(mesh.dimension));
    return moved;
  };
  require_periodic(mesh, map, key.place(), ranks);
  std::ranges::transform(mesh.points, mesh.points.begin(), map);
  validate_elements(mesh, key.place(), ranks,
                    "use a finite map that neither folds nor mirrors the mesh: try a smaller "
                    "amplitude, or more elements");
}

}  // namespace weft
