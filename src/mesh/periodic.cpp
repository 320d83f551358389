#include "mesh/periodic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/spelling.hpp"
#include "mesh/boundaries.hpp"
#include "mesh/coincide.hpp"
#include "mesh/entities.hpp"
#include "mesh/first_fault.hpp"
#include "mesh/geometry.hpp"

namespace weft {
namespace {

using namespace geometry;

constexpr double tolerance = 1e-3;  // Relative to a face's shortest edge.

struct Face {
  std::size_t element = 0;
  int side = 0;
  Corners vertices{};
  std::array<Point, 4> corners{};
  Point middle{};  // The mean of its nodes, which tells if it is curved like its image.
  double shortest_edge = infinity;
};

struct Boundary {
  std::string name;
  std::vector<Face> faces;
  Bounds bounds;  // Over all ranks.
};

Face make_face(const Mesh& mesh, std::size_t element, int side, std::span<const int> nodes) {
  const std::span<const Point> points = mesh.points_of(element);
  Face face{element, side, face_corners(mesh.elements[element], side, mesh.dimension)};
  for (int corner = 0; corner < 1 << (mesh.dimension - 1); ++corner) {
    face.corners[corner] = points[node_at_corner(corner_of_face(side, corner), mesh.order)];
    for (int other = 0; other < corner; ++other) {
      const double edge = length(face.corners[corner] - face.corners[other]);
      face.shortest_edge = std::min(face.shortest_edge, edge);
    }
  }
  face.middle = mean_of(points, nodes);
  return face;
}

Boundary find_boundary(const Mesh& mesh, const std::string& name, const Place& place,
                       const Communicator& ranks) {
  const auto& names = mesh.boundary_names;
  const auto index = std::ranges::find(names, name) - names.begin();
  if (index == std::ssize(names)) {
    throw InputError(place, fmt::format("the mesh has no boundary '{}' to make periodic", name),
                     names.empty() ? "remove it: no side of the mesh is left to join"
                                   : suggest_name(name, names));
  }
  const auto nodes = nodes_of_faces(mesh);
  Boundary boundary{.name = name};
  for (std::size_t element = 0; element < mesh.elements.size(); ++element) {
    for (int side = 0; side < 2 * mesh.dimension; ++side) {
      if (mesh.elements[element].boundaries[side] != index) continue;
      boundary.faces.push_back(make_face(mesh, element, side, nodes[side]));
      boundary.bounds.include_point(boundary.faces.back().middle);
    }
  }
  boundary.bounds.include_all_ranks(ranks);
  return boundary;
}

// The vertices of `image` that the corners of `face` meet once shifted, or no_corners.
Corners match(const Face& face, const Point& shift, const Face& image) {
  const auto meet = [&](const Point& a, const Point& b) {
    return length(a + shift - b) <= tolerance * face.shortest_edge;
  };
  const int count = face.vertices[2] == no_vertex ? 2 : 4;
  Corners met = no_corners;
  for (int corner = 0; corner < count; ++corner) {
    for (int other = 0; other < count; ++other) {
      if (meet(face.corners[corner], image.corners[other])) met[corner] = image.vertices[other];
    }
    if (met[corner] == no_vertex) return no_corners;
  }
  return met;
}

// For each face of `from`, the one of `to` whose middle its own meets, if there is one.
std::vector<std::optional<Face>> find_images(const Boundary& from, const Boundary& to,
                                             const Point& shift, const Communicator& ranks) {
  constexpr std::int64_t none = std::numeric_limits<std::int64_t>::max();
  std::vector<NumberedPoint> middles;
  middles.reserve(from.faces.size() + to.faces.size());
  for (const Face& face : from.faces)
    middles.push_back({face.middle + shift, tolerance * face.shortest_edge, none});
  for (std::int64_t place = 0; const Face& face : to.faces) {
    // Its number tells its rank, and its place there.
    middles.push_back(
        {face.middle, tolerance * face.shortest_edge, place++ * ranks.size() + ranks.rank()});
  }
  std::vector<std::int64_t> met = lowest_coinciding(middles, ranks);
  met.resize(from.faces.size());

  std::vector<int> homes(met.size());
  std::ranges::transform(met, homes.begin(), [&](auto number) { return number % ranks.size(); });
  const Route way(homes, ranks);
  std::vector<std::optional<Face>> images;
  for (const std::int64_t number : way.send(met))
    images.push_back(number == none ? std::nullopt
                                    : std::optional(to.faces[number / ranks.size()]));
  return way.reply(images);
}

void mark_periodic(Mesh& mesh, const Boundary& from, const Boundary& to, const Place& place,
                   const Communicator& ranks) {
  const Point shift = to.bounds.centre() - from.bounds.centre();
  const std::vector<std::optional<Face>> images = find_images(from, to, shift, ranks);
  FirstFault fault;
  for (std::size_t i = 0; i < images.size(); ++i) {
    const Face& face = from.faces[i];
    MeshElement& element = mesh.elements[face.element];
    element.boundaries[face.side] = no_boundary;
    element.periodic[face.side] = true;
    element.periodic_images[face.side] = images[i] ? match(face, shift, *images[i]) : no_corners;
    if (element.periodic_images[face.side] != no_corners) continue;
    fault.note(element.id, [&] {
      return fmt::format("the face of '{}' at {}, moved by {}, meets no face of '{}'", from.name,
                         describe(face.middle, mesh.dimension), describe(shift, mesh.dimension),
                         to.name);
    });
  }
  fault.throw_if_any(place,
                     "mesh one boundary as a translated copy of the other (in Gmsh, with Periodic "
                     "Curve or Periodic Surface)",
                     ranks);
}

}  // namespace

void join_periodic(Mesh& mesh, const std::string& first, const std::string& second,
                   const Place& place, const Communicator& ranks) {
  const Boundary one = find_boundary(mesh, first, place, ranks);
  const Boundary other = find_boundary(mesh, second, place, ranks);
  if (first == second) {
    throw InputError(place, fmt::format("the boundary '{}' cannot be joined to itself", first),
                     "name two different boundaries");
  }
  mark_periodic(mesh, one, other, place, ranks);
  mark_periodic(mesh, other, one, place, ranks);
  drop_unused_boundaries(mesh, ranks);
}

void join_along_axis(Mesh& mesh, int axis, const Place& place, const Communicator& ranks) {
  Bounds bounds = bounds_of(mesh.points);
  bounds.include_all_ranks(ranks);
  const std::array ends{bounds.min[axis], bounds.max[axis]};
  const auto first_name = static_cast<int>(mesh.boundary_names.size());
  for (const double end : ends)
    mesh.boundary_names.push_back(fmt::format("{} = {:g}", "xyz"[axis], end));

  const auto nodes = nodes_of_faces(mesh);
  std::array<std::int64_t, 3> counts{};  // At each end, and those that are periodic already.
  for (std::size_t element = 0; element < mesh.elements.size(); ++element) {
    MeshElement& own = mesh.elements[element];
    for (int side = 0; side < 2 * mesh.dimension; ++side) {
      if (own.boundaries[side] == no_boundary && !own.periodic[side]) continue;
      const double reach = tolerance * make_face(mesh, element, side, nodes[side]).shortest_edge;
      for (int end = 0; end < 2; ++end) {
        const bool lies_there = std::ranges::all_of(nodes[side], [&](int node) {
          return std::abs(mesh.points_of(element)[node][axis] - ends[end]) <= reach;
        });
        if (!lies_there) continue;
        ++counts[own.periodic[side] ? 2 : end];
        if (!own.periodic[side]) own.boundaries[side] = first_name + end;
      }
    }
  }
  ranks.reduce(counts, Combine::sum);
  if (counts[0] > 0 && counts[1] > 0) {
    const std::vector<std::string> names = mesh.boundary_names;
    join_periodic(mesh, names[first_name], names[first_name + 1], place, ranks);
  } else if (counts[0] + counts[1] == 0 && counts[2] > 0) {
    drop_unused_boundaries(mesh, ranks);
  } else {
    throw InputError(
        place, fmt::format("the mesh does not have a flat side at each end of {}", "xyz"[axis]),
        R"(name the two boundaries to join, as in periodic = [["left", "right"]])");
  }
}

}  // namespace weft
