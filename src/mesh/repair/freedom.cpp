#include <Eigen/Eigenvalues>
#include <bit>
#include <set>

#include "mesh/face_pairs.hpp"
#include "mesh/repair/patch.hpp"

namespace weft {
namespace {

using namespace geometry;

struct HeldFace {
  std::size_t element = 0;
  int face = 0;
  bool is_rim = false;
  bool is_flat = false;
  Point normal{};
  std::uint64_t label = 0;  // A bit that stands for its boundary, or for its two regions.
  bool is_inner = false;
};

bool is_flat(const MeshPatch& patch, const HeldFace& face, std::span<const int> nodes) {
  const std::size_t first = face.element * patch.nodes_per_element();
  const Point& origin = patch.points[first + nodes.front()];
  const double size = length(patch.points[first + nodes.back()] - origin);
  const double slack = 1e-6 * size + 1e-14 * length(origin);
  return std::ranges::all_of(nodes, [&](int node) {
    return std::abs(dot(patch.points[first + node] - origin, face.normal)) <= slack &&
           std::abs(dot(patch.bulges[first + node], face.normal)) <= slack;
  });
}

std::vector<HeldFace> find_held_faces(const MeshPatch& patch, const Communicator& ranks) {
  struct Sides {
    int count = 1;
    int lowest_zone = 0;
    int highest_zone = 0;
  };
  Tally<Sides> sides([](const Sides& a, const Sides& b) {
    return Sides{a.count + b.count, std::min(a.lowest_zone, b.lowest_zone),
                 std::max(a.highest_zone, b.highest_zone)};
  });
  const auto key = [&](const MeshElement& element, int face) {
    return standard_view(shared_corners(element, face, patch.dimension));
  };
  for (const MeshElement& element : patch.elements) {
    for (int face = 0; face < 2 * patch.dimension; ++face)
      sides.add(key(element, face), {1, element.zone, element.zone});
  }
  sides.combine(ranks);

  const auto nodes = nodes_of_faces(patch);
  std::vector<HeldFace> faces;
  for (std::size_t e = 0; e < patch.elements.size(); ++e) {
    const MeshElement& element = patch.elements[e];
    for (int face = 0; face < 2 * patch.dimension; ++face) {
      const auto [count, low, high] = sides[key(element, face)];
      const int boundary = element.boundaries[face];
      const bool is_outer = boundary != no_boundary && element.beyond[face] != Beyond::neighbour;
      const bool is_border = boundary != no_boundary || low != high;
      const bool is_rim = count == 1 && !is_outer;
      if (!is_rim && !is_border && !element.periodic[face]) continue;
      HeldFace held{e, face, is_rim, false, unit(outward_area(patch, e, face))};
      held.is_flat = !is_rim && is_flat(patch, held, nodes[face]);
      if (!is_rim && !is_border && !held.is_flat) continue;  // A curved periodic side may move.
      if (is_border)
        held.label = std::uint64_t{1} << (boundary >= 0 ? boundary : 63 + low + 7 * high) % 64;
      held.is_inner = is_border && !is_outer && !element.periodic[face];
      faces.push_back(held);
    }
  }
  return faces;
}

// The copies that lie on each edge of a face, or at each of its ends in 2D.
std::vector<std::vector<std::size_t>> edges_of(const MeshPatch& patch, const HeldFace& face,
                                               const std::vector<std::vector<int>>& nodes) {
  std::vector<std::vector<std::size_t>> edges;
  for (int other = 0; other < 2 * patch.dimension; ++other) {
    if (other / 2 == face.face / 2) continue;
    std::ranges::set_intersection(nodes[face.face], nodes[other],
                                  std::back_inserter(edges.emplace_back()));
    for (std::size_t& copy : edges.back()) copy += face.element * patch.nodes_per_element();
  }
  return edges;
}

// A plate must not grow or shrink in its own plane. Only its two sides meet at its free edge.
std::vector<std::size_t> on_free_edges(const MeshPatch& patch, const std::vector<HeldFace>& faces,
                                       const NodeCopies& copies) {
  const auto nodes = nodes_of_faces(patch);
  std::vector<int> meeting(patch.points.size());
  std::vector<std::vector<std::size_t>> edges;
  for (const HeldFace& face : faces) {
    for (const auto& edge : edges_of(patch, face, nodes)) {
      // An edge with an even number of nodes has two middles, which elements may see either way.
      for (const std::size_t middle : std::set{edge[(edge.size() - 1) / 2], edge[edge.size() / 2]})
        meeting[middle] += face.is_inner ? 1 : 2;
      if (face.is_inner) edges.push_back(edge);
    }
  }
  copies.share(meeting, std::plus());
  std::vector<std::size_t> found;
  for (const auto& edge : edges) {
    if (meeting[edge[edge.size() / 2]] == 2) found.insert(found.end(), edge.begin(), edge.end());
  }
  return found;
}

// Rows along which turned images have the same components. On the axis there is only one.
Matrix3 frame_at(const MeshPatch& patch, std::size_t copy) {
  if (!patch.is_turned()) return identity;
  const Point& axis = patch.turning.axis;
  const Point around = cross(axis, patch.points[copy] - patch.turning.centre);
  const Bounds element = bounds_of(patch.points_of(copy / patch.nodes_per_element()));
  if (length(around) < 1e-4 * length(element.extent())) return {Point{}, Point{}, axis};
  return {cross(unit(around), axis), unit(around), axis};
}

// Onto the directions that are across none of the normals, whose squares make `normals`.
Matrix3 sliding(const Matrix3& normals, int labels) {
  if (normals == Matrix3{}) return identity;
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> modes(
      Eigen::Matrix3d(Eigen::Matrix3d::Map(normals[0].data())));
  const auto free = (modes.eigenvalues().array() < 1e-8).count();
  // More groups than planes: a border runs through one of the planes.
  if (labels > 3 - free) return {};
  Matrix3 rows{};
  for (int k = 0; k < free; ++k) Eigen::Vector3d::Map(rows[k].data()) = modes.eigenvectors().col(k);
  return rows;
}

}  // namespace

Freedom find_freedom(const MeshPatch& patch, Yield yield, const NodeCopies& copies,
                     const Communicator& ranks) {
  constexpr std::uint64_t is_fixed = ~std::uint64_t{0};
  const std::size_t count = patch.points.size();
  const std::vector<HeldFace> faces = find_held_faces(patch, ranks);
  const auto nodes = nodes_of_faces(patch);
  Freedom freedom{std::vector<Matrix3>(count), std::vector<int>(count)};
  std::vector<std::uint64_t> labels(count);
  std::vector rows(3, std::vector<Point>(count));
  for (const HeldFace& face : faces) {
    for (const int node : nodes[face.face]) {
      const std::size_t copy = face.element * patch.nodes_per_element() + node;
      if (!face.is_flat) {
        if (face.is_rim || yield != Yield::curves) labels[copy] = is_fixed;
        if (!face.is_rim) freedom.is_on_border[copy] = 1;
        continue;
      }
      if (yield == Yield::flat_borders && face.is_inner &&
          patch.elements[face.element].boundaries[face.face] == no_boundary) {
        freedom.is_on_border[copy] = 1;
        continue;
      }
      labels[copy] |= face.label;
      const Point normal = frame_at(patch, copy) * face.normal;
      for (int k = 0; k < 3; ++k) rows[k][copy] = rows[k][copy] + normal[k] * normal;
    }
  }
  for (const std::size_t copy : on_free_edges(patch, faces, copies)) labels[copy] = is_fixed;
  copies.share(labels, std::bit_or());
  copies.share(freedom.is_on_border, std::bit_or());
  for (std::vector<Point>& row : rows) copies.add_up(row);

  for (std::size_t copy = 0; copy < count; ++copy) {
    if (labels[copy] == is_fixed) continue;
    const Matrix3 back = transposed(frame_at(patch, copy));
    freedom.directions[copy] =
        sliding({rows[0][copy], rows[1][copy], rows[2][copy]}, std::popcount(labels[copy]));
    for (Point& row : freedom.directions[copy]) row = back * row;
  }
  return freedom;
}

}  // namespace weft
