// Every rank orients the whole of a surface, which is small beside the mesh.
#include "mesh/surfaces.hpp"

#include <algorithm>
#include <map>

#include "mesh/boundaries.hpp"
#include "mesh/entities.hpp"
#include "mesh/geometry.hpp"

namespace weft {
namespace {

using namespace geometry;

// A face of a surface, as one of its elements sees it.
struct Facet {
  std::int64_t id = 0;
  int face = 0;
  int rank = 0;
  std::size_t element = 0;
  Corners corners{};
  Point middle{};
  Point area{};  // Out of the element.
  int sign = 0;  // Turns that to the surface's side, once known.
};

// Each face once, in an order that does not depend on the ranks.
std::vector<Facet> take_facets(Mesh& mesh, int boundary, const Communicator& ranks) {
  const auto nodes = nodes_of_faces(mesh);
  std::vector<Facet> own;
  for (std::size_t e = 0; e < mesh.elements.size(); ++e) {
    MeshElement& element = mesh.elements[e];
    for (int face = 0; face < 2 * mesh.dimension; ++face) {
      if (element.boundaries[face] != boundary) continue;
      element.boundaries[face] = no_boundary;
      own.push_back({element.id, face, ranks.rank(), e, face_corners(element, face, mesh.dimension),
                     mean_of(mesh.points_of(e), nodes[face]), outward_area(mesh, e, face)});
    }
  }
  std::vector<Facet> all = ranks.gather_to_all<Facet>(own);
  std::ranges::sort(all, {}, [](const Facet& facet) { return std::pair(facet.id, facet.face); });
  EntityTable table;
  std::vector<Facet> distinct;
  for (const Facet& facet : all) {
    if (table.insert(standard_view(facet.corners)) == std::ssize(distinct))
      distinct.push_back(facet);
  }
  return distinct;
}

// An edge of a facet, or in 2D an end. Two facets face the same side if they pass it in opposite
// directions.
struct Rim {
  Corners key{};
  int direction = 0;
};

std::vector<Rim> rims_of(const Facet& facet) {
  const auto [a, b, c, d] = facet.corners;
  const int turn = handedness_of_face(facet.face);
  if (c == no_vertex) return {{{a}, -turn}, {{b}, turn}};
  const auto rim = [&](std::int64_t from, std::int64_t to) {
    return Rim{{std::min(from, to), std::max(from, to)}, from < to ? turn : -turn};
  };
  return {rim(a, b), rim(b, d), rim(d, c), rim(c, a)};
}

using FacetsAtRims = std::map<Corners, std::vector<std::pair<Facet*, int>>>;  // With directions.

// Signs all that is connected to `first`, to agree with it.
std::vector<Facet*> grow_piece(Facet& first, const FacetsAtRims& at_rims) {
  first.sign = 1;
  std::vector piece{&first};
  for (std::size_t i = 0; i < piece.size(); ++i) {
    for (const Rim& rim : rims_of(*piece[i])) {
      if (at_rims.at(rim.key).size() != 2) continue;
      for (const auto& [next, direction] : at_rims.at(rim.key)) {
        if (next->sign != 0) continue;
        next->sign = -piece[i]->sign * rim.direction * direction;
        piece.push_back(next);
      }
    }
  }
  return piece;
}

bool faces_backwards(const std::vector<Facet*>& piece) {
  Point net{};
  double area = 0;
  double enclosed = 0;  // A multiple of the volume.
  for (const Facet* facet : piece) {
    net = net + facet->sign * facet->area;
    area += length(facet->area);
    enclosed += facet->sign * dot(facet->area, facet->middle - piece.front()->middle);
  }
  if (length(net) < 0.01 * area) return enclosed < 0;
  // The first of the largest, so that rounding does not decide a diagonal.
  const double largest = std::max({std::abs(net[0]), std::abs(net[1]), std::abs(net[2])});
  return *std::ranges::find_if(net, [&](double x) { return !(std::abs(x) < 0.999 * largest); }) < 0;
}

void orient(std::vector<Facet>& facets) {
  FacetsAtRims at_rims;
  for (Facet& facet : facets) {
    for (const Rim& rim : rims_of(facet)) at_rims[rim.key].emplace_back(&facet, rim.direction);
  }
  for (Facet& first : facets) {
    if (first.sign != 0) continue;
    const std::vector<Facet*> piece = grow_piece(first, at_rims);
    if (!faces_backwards(piece)) continue;
    for (Facet* facet : piece) facet->sign = -facet->sign;
  }
}

}  // namespace

void make_surfaces(Mesh& mesh, const std::vector<std::string>& names, const Communicator& ranks) {
  if (names.empty()) return;
  for (const std::string& name : names) {
    const auto boundary =
        std::ranges::find(mesh.boundary_names, name) - mesh.boundary_names.begin();
    std::vector<Facet> facets = take_facets(mesh, static_cast<int>(boundary), ranks);
    orient(facets);
    for (const Facet& facet : facets) {
      if (facet.rank != ranks.rank()) continue;
      mesh.elements[facet.element].surfaces[facet.face] = {
          static_cast<int>(mesh.surface_names.size()), facet.sign};
    }
    mesh.surface_names.push_back(name);
  }
  mark_both_sides(mesh, ranks);  // The other side may be a wall.
  drop_unused_boundaries(mesh, ranks);
}

}  // namespace weft
