#include "mesh/inner_walls.hpp"

#include <algorithm>
#include <limits>

#include "mesh/face_pairs.hpp"
#include "mesh/geometry.hpp"

namespace weft {

bool has_inner_walls(const Mesh& mesh, const Communicator& ranks) {
  bool found = false;
  for (const MeshElement& element : mesh.elements) {
    for (int face = 0; face < 2 * mesh.dimension; ++face) {
      found |= element.boundaries[face] != no_boundary && element.beyond[face] != Beyond::nothing;
    }
  }
  return ranks.any(found);
}

// All names start different, and the lowest spreads across one face a round.
std::vector<std::int64_t> name_joined_parts(const Mesh& mesh, const Communicator& ranks) {
  const Mesh quadratic{.dimension = mesh.dimension, .order = 2};
  const std::int64_t parts = quadratic.nodes_per_element();
  const auto parts_of_face = geometry::nodes_of_faces(quadratic);
  std::vector<std::int64_t> names;
  for (const MeshElement& element : mesh.elements) {
    for (int part = 0; part < parts; ++part) names.push_back(element.id * parts + part);
  }

  using OnFace = std::array<std::int64_t, 9>;  // In the face's standard order.
  const std::vector<FacePair> pairs = pair_faces(mesh, ranks);
  std::vector<Corners> keys(pairs.size());
  std::ranges::transform(pairs, keys.begin(),
                         [](const FacePair& pair) { return Corners{pair[0].id, pair[0].face}; });
  const Rendezvous rendezvous(keys, ranks);
  OnFace unset{};
  unset.fill(std::numeric_limits<std::int64_t>::max());
  std::vector<OnFace> lowest(pairs.size(), unset);

  for (bool changed = true; ranks.any(std::exchange(changed, false));) {
    rendezvous.combine(lowest, [](OnFace a, const OnFace& b) {
      std::ranges::transform(a, b, a.begin(), std::ranges::min);
      return a;
    });
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      for (const FaceSide& side : pairs[i]) {
        if (side.rank != ranks.rank()) continue;
        const Orientation orientation(side.seen);
        for (int k = 0; k < parts / 3; ++k) {
          std::int64_t& own = names[side.element * parts + parts_of_face[side.face][k]];
          std::int64_t& shared = lowest[i][orientation.standard_node(k % 3, k / 3, 3)];
          changed |= own != shared;
          own = shared = std::min(own, shared);
        }
      }
    }
  }
  return names;
}

std::vector<Point> points_beside_walls(const Mesh& mesh) {
  const auto faces = geometry::nodes_of_faces(mesh);
  std::vector<Point> points = mesh.points;
  for (std::size_t e = 0; e < mesh.elements.size(); ++e) {
    const MeshElement& element = mesh.elements[e];
    const std::span own(&points[e * mesh.nodes_per_element()], mesh.nodes_per_element());
    for (int face = 0; face < 2 * mesh.dimension; ++face) {
      if (element.boundaries[face] == no_boundary || element.beyond[face] == Beyond::nothing)
        continue;
      for (std::size_t k = 0; k < faces[face].size(); ++k) {
        Point& point = own[faces[face][k]];
        std::ranges::transform(point, own[faces[face ^ 1][k]], point.begin(),
                               [](double near, double far) { return std::lerp(near, far, 1e-6); });
      }
    }
  }
  return points;
}

}  // namespace weft
