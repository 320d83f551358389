#include "mesh/bodies/facet_tree.hpp"

namespace weft::bodies {
namespace {

using namespace geometry;

constexpr int facets_in_a_leaf = 4;

double square_to_box(const Bounds& box, const Point& point) {
  Point gap{};
  for (int axis = 0; axis < 3; ++axis)
    gap[axis] = std::max({0.0, box.min[axis] - point[axis], point[axis] - box.max[axis]});
  return dot(gap, gap);
}

double square_to_facet(const Facet& facet, const Point& point) {
  const Point normal = facet.normal();
  const double area = dot(normal, normal);
  double least = infinity;
  bool is_over_it = true;
  for (int k = 0; k < 3; ++k) {
    const Point edge = facet.corners[(k + 1) % 3] - facet.corners[k];
    const Point offset = point - facet.corners[k];
    const double square = dot(edge, edge);
    const double share = square > 0 ? std::clamp(dot(offset, edge) / square, 0.0, 1.0) : 0;
    const Point miss = offset - share * edge;
    least = std::min(least, dot(miss, miss));
    // The normal of a thinner facet is mostly rounding, and its edges are as near as it is.
    is_over_it =
        is_over_it && area > 1e-18 * square * square && dot(cross(edge, offset), normal) > 0;
  }
  const double height = dot(point - facet.corners[0], normal);
  return is_over_it ? height * height / area : least;
}

// How often the facet's outline winds round the point, seen along x. Both facets of an edge judge
// it from the same numbers, so a ray cannot slip between them.
int winding_round(const Facet& facet, const Point& point) {
  int winding = 0;
  for (int k = 0; k < 3; ++k) {
    const Point& from = facet.corners[k];
    const Point& to = facet.corners[(k + 1) % 3];
    const bool rises = to[2] > from[2];
    const Point& low = rises ? from : to;
    const Point& high = rises ? to : from;
    if (point[2] < low[2] || point[2] >= high[2]) continue;
    if (std::lerp(low[1], high[1], (point[2] - low[2]) / (high[2] - low[2])) > point[1])
      winding += rises ? 1 : -1;
  }
  return winding;
}

}  // namespace

Point Facet::normal() const { return cross(corners[1] - corners[0], corners[2] - corners[0]); }

Bounds widened(Bounds bounds, double margin) {
  const Point step{margin, margin, margin};
  return {bounds.min - step, bounds.max + step};
}

FacetTree::Disc::Disc(std::span<const Facet> facets, const Point& middle) {
  for (const Facet& facet : facets) {
    const Point normal = facet.normal();
    axis = dot(axis, normal) < 0 ? axis - normal : axis + normal;
  }
  axis = std::isnormal(dot(axis, axis)) ? unit(axis) : identity[2];
  double low = infinity;
  double high = -infinity;
  double square = 0;
  for (const Facet& facet : facets) {
    for (const Point& corner : facet.corners) {
      const double height = dot(corner - middle, axis);
      const Point aside = corner - middle - height * axis;
      low = std::min(low, height);
      high = std::max(high, height);
      square = std::max(square, dot(aside, aside));
    }
  }
  centre = middle + (low + high) / 2 * axis;
  radius = std::sqrt(square);
  half_height = (high - low) / 2;
}

double FacetTree::Disc::square_to(const Point& point) const {
  const double height = dot(point - centre, axis);
  const double above = std::max(0.0, std::abs(height) - half_height);
  const double beside = std::max(0.0, length(point - centre - height * axis) - radius);
  return above * above + beside * beside;
}

FacetTree::FacetTree(std::vector<Facet> facets) : facets_(std::move(facets)) {
  add(0, static_cast<int>(facets_.size()));
}

void FacetTree::add(int first, int count) {
  const std::span<Facet> members = std::span(facets_).subspan(first, count);
  Bounds all;
  Bounds centres;
  for (const Facet& facet : members) {
    const Bounds own = bounds_of(facet.corners);
    all.include(own);
    centres.include_point(own.centre());
  }
  const std::size_t node = nodes_.size();
  nodes_.push_back({all, {members, all.centre()}, first, count});
  if (count <= facets_in_a_leaf) return;

  const Point spread = centres.extent();
  const auto axis = std::ranges::max_element(spread) - spread.begin();
  std::ranges::nth_element(members, members.begin() + count / 2, {}, [&](const Facet& facet) {
    const auto& [a, b, c] = facet.corners;
    return std::min({a[axis], b[axis], c[axis]}) + std::max({a[axis], b[axis], c[axis]});
  });
  add(first, count / 2);
  nodes_[node].second_half = static_cast<int>(nodes_.size());
  add(first + count / 2, count - count / 2);
}

void FacetTree::approach(int node, const Point& point, double& least_square) const {
  const auto& [bounds, disc, first, count, second_half] = nodes_[node];
  if (second_half == 0) {
    for (const Facet& facet : std::span(facets_).subspan(first, count))
      least_square = std::min(least_square, square_to_facet(facet, point));
    return;
  }
  const auto with_least_square = [&](int half) {
    return std::pair(
        std::max(square_to_box(nodes_[half].bounds, point), nodes_[half].disc.square_to(point)),
        half);
  };
  std::array halves{with_least_square(node + 1), with_least_square(second_half)};
  if (halves[1] < halves[0]) std::swap(halves[0], halves[1]);
  for (const auto& [square, half] : halves) {
    if (square < least_square) approach(half, point, least_square);
  }
}

double FacetTree::distance(const Point& point) const {
  double least_square = infinity;
  approach(0, point, least_square);
  return std::sqrt(least_square);
}

void FacetTree::search(int node, const Bounds& box,
                       const std::function<void(const Facet&)>& visit) const {
  const auto& [bounds, disc, first, count, second_half] = nodes_[node];
  if (!bounds.overlaps(box)) return;
  if (second_half != 0) {
    search(node + 1, box, visit);
    search(second_half, box, visit);
    return;
  }
  for (const Facet& facet : std::span(facets_).subspan(first, count)) {
    if (bounds_of(facet.corners).overlaps(box)) visit(facet);
  }
}

void FacetTree::within(const Bounds& box, const std::function<void(const Facet&)>& visit) const {
  search(0, box, visit);
}

void FacetTree::along_ray(const Point& start,
                          const std::function<void(const Facet&, int)>& visit) const {
  within({start, {infinity, start[1], start[2]}}, [&](const Facet& facet) {
    const int winding = winding_round(facet, start);
    if (winding == 0) return;
    const bool is_wholly_ahead = bounds_of(facet.corners).min[0] > start[0];
    if (is_wholly_ahead || winding * dot(facet.corners[0] - start, facet.normal()) > 0)
      visit(facet, winding);
  });
}

}  // namespace weft::bodies
