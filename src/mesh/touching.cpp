#include "mesh/touching.hpp"

#include <algorithm>

#include "mesh/basis.hpp"
#include "mesh/coincide.hpp"
#include "mesh/entities.hpp"
#include "mesh/geometry.hpp"
#include "mesh/locate.hpp"

namespace weft {
namespace {

using namespace geometry;

// Both relative to an element's shortest edge. A gap between the two is neither rounding nor
// clearly a body.
constexpr double matching_gap = 1e-4;
constexpr double touching_gap = 1e-3;

double shortest_edge_of(const Mesh& mesh, std::size_t element) {
  const auto at = [&](int corner) {
    return mesh.points_of(element)[node_at_corner(corner, mesh.order)];
  };
  double shortest = infinity;
  for (int corner = 0; corner < 1 << mesh.dimension; ++corner) {
    for (int axis = 0; axis < mesh.dimension; ++axis) {
      shortest = std::min(shortest, length(at(corner) - at(corner ^ 1 << axis)));
    }
  }
  return shortest;
}

void for_each_vertex(Mesh& mesh, const auto& visit) {
  for (MeshElement& element : mesh.elements) {
    for (int corner = 0; corner < 1 << mesh.dimension; ++corner) visit(element.vertices[corner]);
    for (int face = 0; face < 2 * mesh.dimension; ++face) {
      for (int corner = 0; element.periodic[face] && corner < 1 << (mesh.dimension - 1); ++corner)
        visit(element.periodic_images[face][corner]);
    }
  }
}

// A loose face, and the element behind it.
struct Skin {
  Bounds bounds;
  Point normal{};
  int rank = 0;
  std::size_t element = 0;
};

// A point just outside a loose face.
struct Feeler {
  Point position{};
  Point normal{};
  int rank = 0;
  LooseFace from;
};

struct Suspicion {
  Feeler feeler;
  int rank = 0;  // Of the element in which it may lie.
  std::size_t element = 0;
};

// At the middle of a face, and near its edges and corners.
std::vector<Point> spread_over_face(std::span<const Point> points, std::span<const int> nodes,
                                    const Matrix& basis) {
  const int side = basis.columns;
  const bool is_line = std::ssize(nodes) == side;
  std::vector<Point> spread(is_line ? basis.rows : basis.rows * basis.rows);
  for (int i = 0; i < std::ssize(spread); ++i) {
    for (int k = 0; k < std::ssize(nodes); ++k) {
      const double across = is_line ? 1 : basis(i / basis.rows, k / side);
      spread[i] = spread[i] + across * basis(i % basis.rows, k % side) * points[nodes[k]];
    }
  }
  return spread;
}

// Halves the feelers again and again, and keeps for each half the skins that reach it. Few skins of
// an ordinary mesh both hold a feeler in their bounds and face it.
void find_suspicions(std::span<Feeler> feelers, std::vector<const Skin*> skins,
                     std::vector<Suspicion>& found) {
  Bounds bounds;
  for (const Feeler& feeler : feelers) bounds.include_point(feeler.position);
  std::erase_if(skins, [&](const Skin* skin) { return !bounds.overlaps(skin->bounds); });
  if (feelers.size() > 64 && !skins.empty()) {
    const Point extent = bounds.extent();
    const auto axis = std::ranges::max_element(extent) - extent.begin();
    const std::span<Feeler> low = feelers.first(feelers.size() / 2);
    std::ranges::nth_element(feelers, low.end(), {},
                             [&](const Feeler& feeler) { return feeler.position[axis]; });
    find_suspicions(low, skins, found);
    find_suspicions(feelers.subspan(low.size()), skins, found);
    return;
  }
  for (const Skin* skin : skins) {
    for (const Feeler& feeler : feelers) {
      const bool is_own = skin->rank == feeler.rank && skin->element == feeler.from.element;
      if (dot(skin->normal, feeler.normal) < -0.5 && !is_own &&
          skin->bounds.contains(feeler.position))
        found.push_back({feeler, skin->rank, skin->element});
    }
  }
}

// Feelers and skins meet at the home rank of a cubic cell, which is larger than any skin.
std::vector<Suspicion> gather_suspicions(std::vector<Feeler> feelers,
                                         const std::vector<Skin>& skins,
                                         const Communicator& ranks) {
  double cell_size = std::numeric_limits<double>::min();
  Bounds whole;
  for (const Skin& skin : skins) {
    cell_size = std::max(cell_size, length(skin.bounds.extent()));
    whole.include(skin.bounds);
  }
  cell_size = ranks.max(cell_size);
  whole.include_all_ranks(ranks);
  std::erase_if(feelers, [&](const Feeler& feeler) { return !whole.contains(feeler.position); });
  const auto home_of = [&](const Point& point) { return home_of_cell(point, cell_size, ranks); };

  std::vector<Skin> offers;
  std::vector<int> homes;
  for (const Skin& skin : skins) {
    for (const int home : homes_of_cells(skin.bounds, cell_size, ranks)) {
      offers.push_back(skin);
      homes.push_back(home);
    }
  }
  offers = route(offers, homes, ranks);
  homes.resize(feelers.size());
  std::ranges::transform(feelers, homes.begin(), home_of, &Feeler::position);
  feelers = route(feelers, homes, ranks);

  std::vector<const Skin*> all(offers.size());
  std::ranges::transform(offers, all.begin(), [](const Skin& skin) { return &skin; });
  std::vector<Suspicion> found;
  find_suspicions(feelers, std::move(all), found);
  return found;
}

template <class Record>
std::vector<Record> to_their_ranks(const std::vector<Record>& records, const Communicator& ranks) {
  std::vector<int> destinations(records.size());
  std::ranges::transform(records, destinations.begin(), &Record::rank);
  return route(records, destinations, ranks);
}

}  // namespace

std::vector<LooseFace> faces_with_twins(const Mesh& mesh, std::span<const LooseFace> faces,
                                        const Communicator& ranks) {
  const auto nodes = nodes_of_faces(mesh);
  std::vector<NumberedPoint> middles;
  for (const auto& [element, face] : faces) {
    middles.push_back({mean_of(mesh.points_of(element), nodes[face]),
                       matching_gap * shortest_edge_of(mesh, element),
                       6 * mesh.elements[element].id + face});
  }
  const std::vector<std::int64_t> lowest = lowest_coinciding(middles, ranks);
  for (NumberedPoint& middle : middles) middle.number = -middle.number;
  const std::vector<std::int64_t> minus_highest = lowest_coinciding(middles, ranks);
  std::vector<LooseFace> twins;
  for (std::size_t i = 0; i < faces.size(); ++i) {
    if (lowest[i] != -minus_highest[i]) twins.push_back(faces[i]);
  }
  return twins;
}

void merge_corners(Mesh& mesh, std::span<const LooseFace> faces, const Communicator& ranks) {
  std::vector<NumberedPoint> corners;
  for (const auto& [element, face] : faces) {
    for (int k = 0; k < 1 << (mesh.dimension - 1); ++k) {
      const int corner = corner_of_face(face, k);
      corners.push_back({mesh.points_of(element)[node_at_corner(corner, mesh.order)],
                         matching_gap * shortest_edge_of(mesh, element),
                         mesh.elements[element].vertices[corner]});
    }
  }

  // Elements that have none of these faces may have their vertices.
  Tally<std::int64_t> lowest(std::ranges::min);
  for_each_vertex(mesh, [&](std::int64_t vertex) { lowest.add({vertex}, vertex); });
  for (auto corner = corners.begin(); const std::int64_t twin : lowest_coinciding(corners, ranks))
    lowest.add({corner++->number}, twin);
  lowest.combine(ranks);
  for_each_vertex(mesh, [&](std::int64_t& vertex) { vertex = lowest[{vertex}]; });
}

void mark_unmatched_faces(Mesh& mesh, std::span<const LooseFace> faces, const Communicator& ranks) {
  const auto nodes = nodes_of_faces(mesh);
  const Matrix basis =
      interpolation_matrix(gauss_lobatto(mesh.order + 1).nodes, std::array{-0.9, 0.0, 0.9});
  std::vector<Skin> skins;
  std::vector<Feeler> feelers;
  for (const LooseFace& loose : faces) {
    const std::span<const Point> points = mesh.points_of(loose.element);
    const Point area = outward_area(mesh, loose.element, loose.face);
    if (!(length(area) > 0)) continue;
    const Point normal = 1 / length(area) * area;
    const Point step = touching_gap * shortest_edge_of(mesh, loose.element) * normal;
    skins.push_back({bounds_of(points), normal, ranks.rank(), loose.element});
    for (const Point& point : spread_over_face(points, nodes[loose.face], basis)) {
      feelers.push_back({point + step, normal, ranks.rank(), loose});
    }
  }

  const auto suspicions =
      to_their_ranks(gather_suspicions(std::move(feelers), skins, ranks), ranks);
  std::vector<Feeler> inside;
  if (!suspicions.empty()) {
    const Locator locator(mesh, 1e-9);
    for (const Suspicion& suspicion : suspicions) {
      if (locator.search(suspicion.element, suspicion.feeler.position).distance < infinity)
        inside.push_back(suspicion.feeler);
    }
  }
  for (const Feeler& feeler : to_their_ranks(inside, ranks)) {
    mesh.elements[feeler.from.element].beyond[feeler.from.face] = Beyond::unmatched;
  }
}

}  // namespace weft
