#include "mesh/extrude.hpp"

#include <cmath>
#include <utility>

#include "mesh/basis.hpp"
#include "mesh/boundaries.hpp"
#include "mesh/splitting.hpp"

namespace weft {

void extrude(Mesh& mesh, std::span<const double> levels, const Communicator& ranks) {
  const Mesh plane = std::as_const(mesh);
  const std::int64_t layers = std::ssize(levels) - 1;
  const int bottom = find_or_add(mesh.boundary_names, "zmin");
  const int top = find_or_add(mesh.boundary_names, "zmax");
  const std::vector<double> nodes = gauss_lobatto(mesh.order + 1).nodes;
  mesh.dimension = 3;
  mesh.elements.clear();
  mesh.elements.reserve(plane.elements.size() * layers);
  mesh.points.clear();
  mesh.points.reserve(plane.elements.size() * layers * mesh.nodes_per_element());
  for (std::size_t e = 0; e < plane.elements.size(); ++e) {
    for (std::int64_t layer = 0; layer < layers; ++layer) {
      const auto raise = [&](std::span<std::int64_t> corners) {
        const std::size_t half = corners.size() / 2;
        for (std::size_t k = 0; k < half; ++k) {
          corners[k] = corners[k] * (layers + 1) + layer;
          corners[half + k] = corners[k] + 1;
        }
      };
      MeshElement& element = mesh.elements.emplace_back(plane.elements[e]);
      raise(element.vertices);
      for (int face = 0; face < 4; ++face) raise(element.periodic_images[face]);
      if (layer == 0) element.boundaries[4] = bottom;
      if (layer == layers - 1) element.boundaries[5] = top;
      for (const double node : nodes) {
        const double z = std::lerp(levels[layer], levels[layer + 1], (1 + node) / 2);
        for (const Point& point : plane.points_of(e))
          mesh.points.push_back({point[0], point[1], z});
      }
    }
  }
  number_elements(mesh, ranks);
}

}  // namespace weft
