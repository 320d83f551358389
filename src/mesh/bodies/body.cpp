#include "mesh/bodies/body.hpp"

#include <numeric>

namespace weft::bodies {
namespace {

using namespace geometry;

using Polygon = std::vector<Point>;  // Flat and convex.

// Heights over a facet's plane.
struct Plane {
  Point origin;
  Point normal;

  explicit Plane(const Facet& facet) : origin(facet.corners[0]), normal(unit(facet.normal())) {}
  [[nodiscard]] double height_of(const Point& point) const { return dot(point - origin, normal); }
  [[nodiscard]] std::pair<double, double> heights_of(std::span<const Point> points) const {
    std::pair range{infinity, -infinity};
    for (const Point& point : points)
      range = {std::min(range.first, height_of(point)), std::max(range.second, height_of(point))};
    return range;
  }
};

bool has_area(const Facet& facet) {
  const Point extent = bounds_of(facet.corners).extent();
  return length(facet.normal()) > 1e-9 * dot(extent, extent);
}

Point between(const Point& a, double height_a, const Point& b, double height_b) {
  return a + height_a / (height_a - height_b) * (b - a);
}

std::array<Polygon, 2> halves_of(const Polygon& polygon, const Plane& plane) {
  std::array<Polygon, 2> halves;
  for (std::size_t k = 0; k < polygon.size(); ++k) {
    const Point& next = polygon[(k + 1) % polygon.size()];
    const double here = plane.height_of(polygon[k]);
    const double there = plane.height_of(next);
    halves[here > 0 ? 1 : 0].push_back(polygon[k]);
    if ((here > 0) == (there > 0)) continue;
    for (Polygon& half : halves) half.push_back(between(polygon[k], here, next, there));
  }
  return halves;
}

// Divides a polygon by the planes of the facets that may pass through it, until none does.
void divide(const Polygon& polygon, std::vector<const Facet*> cutters, double rounding,
            const std::function<void(const Polygon&)>& take) {
  const Bounds box = widened(bounds_of(polygon), rounding);
  std::erase_if(cutters, [&](const Facet* cutter) {
    if (!box.overlaps(bounds_of(cutter->corners))) return true;
    const auto [low, high] = Plane(*cutter).heights_of(polygon);
    return low > -rounding || high < rounding;
  });
  if (cutters.empty()) return take(polygon);
  const auto middle = cutters.begin() + std::ssize(cutters) / 2;
  const Plane plane(**middle);
  cutters.erase(middle);
  for (const Polygon& half : halves_of(polygon, plane)) divide(half, cutters, rounding, take);
}

}  // namespace

Body::Body(Shells shells, double rounding)
    : facets_(std::move(shells.facets)),
      is_oriented_(std::move(shells.is_oriented)),
      weights_(is_oriented_.size(), 1),
      rounding_(rounding) {
  for (const Facet& facet : facets_.facets()) bounds_.include(bounds_of(facet.corners));
  if (weights_.size() > 1) {
    std::vector<Facet> pieces = cut_where_shells_meet();
    find_cavities(pieces);
    const auto is_buried = [&](const Facet& piece) {
      return std::ranges::all_of(sides_of(piece), [&](const Point& at) { return contains(at); });
    };
    if (std::erase_if(pieces, is_buried) > 0) exposed_.emplace(std::move(pieces));
  }
  cut_section(rounding_);
  cut_section(-rounding_);
}

// A shell that faces one way may pass through itself.
std::vector<int> Body::shells_around(const Point& point) const {
  if (!bounds_.contains(point)) return {};
  std::vector<std::pair<int, int>> crossings;
  facets_.along_ray(
      point, [&](const Facet& facet, int sign) { crossings.emplace_back(facet.shell, sign); });
  std::ranges::sort(crossings);
  std::vector<int> shells;
  for (auto crossing = crossings.begin(); crossing != crossings.end();) {
    const int shell = crossing->first;
    int winding = 0;
    for (; crossing != crossings.end() && crossing->first == shell; ++crossing)
      winding += crossing->second;
    if ((is_oriented_[shell] ? winding : winding % 2) != 0) shells.push_back(shell);
  }
  return shells;
}

bool Body::contains(const Point& point) const {
  int weight = 0;
  for (const int shell : shells_around(point)) weight += weights_[shell];
  return weight > 0;
}

// Each piece then lies wholly inside or outside each other shell.
std::vector<Facet> Body::cut_where_shells_meet() const {
  std::vector<Facet> pieces;
  for (const Facet& facet : facets_.facets()) {
    if (!has_area(facet)) continue;
    const Plane plane(facet);
    std::vector<const Facet*> cutters;
    facets_.within(widened(bounds_of(facet.corners), rounding_), [&](const Facet& other) {
      if (other.shell == facet.shell || !has_area(other)) return;
      const auto [low, high] = plane.heights_of(other.corners);
      if (low <= rounding_ && high >= -rounding_) cutters.push_back(&other);
    });
    divide({facet.corners.begin(), facet.corners.end()}, std::move(cutters), rounding_,
           [&](const Polygon& part) {
             for (std::size_t k = 2; k < part.size(); ++k) {
               const Facet piece{{part[0], part[k - 1], part[k]}, facet.shell};
               if (has_area(piece)) pieces.push_back(piece);
             }
           });
  }
  return pieces;
}

std::array<Point, 2> Body::sides_of(const Facet& facet) const {
  const Point centre = 1.0 / 3 * (facet.corners[0] + facet.corners[1] + facet.corners[2]);
  const Point step = 2 * rounding_ * unit(facet.normal());
  return {centre - step, centre + step};
}

void Body::find_cavities(std::span<const Facet> pieces) {
  // For each shell, those that hold all of it.
  std::vector<std::vector<int>> holders(weights_.size());
  std::vector<bool> is_begun(weights_.size());
  for (const Facet& piece : pieces) {
    std::vector<int>& own = holders[piece.shell];
    for (const Point& side : sides_of(piece)) {
      if (is_begun[piece.shell] && own.empty()) break;
      const std::vector<int> around = shells_around(side);
      if (!is_begun[piece.shell]) own = around;
      is_begun[piece.shell] = true;
      std::erase_if(own, [&](int shell) {
        return shell == piece.shell || !std::ranges::binary_search(around, shell);
      });
    }
  }

  const auto depth_of = [&](int shell) { return holders[shell].size(); };
  std::vector<int> order(weights_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, depth_of);
  for (const int shell : order) {
    int weight = 0;
    for (const int holder : holders[shell]) weight += weights_[holder];
    if (weight > 0) weights_[shell] = -1;
  }
}

void Body::cut_section(double level) {
  std::vector<Facet> edges;
  for (const Facet& facet : surface().facets()) {
    Polygon ends;
    for (int k = 0; k < 3; ++k) {
      const Point& a = facet.corners[k];
      const Point& b = facet.corners[(k + 1) % 3];
      if ((a[2] > level) == (b[2] > level)) continue;
      ends.push_back(between(a, a[2] - level, b, b[2] - level));
      ends.back()[2] = 0;
    }
    if (!ends.empty()) edges.push_back({{ends[0], ends[1], ends[1]}});
  }
  if (!edges.empty()) sections_.emplace_back(level, FacetTree(std::move(edges)));
}

double Body::with_sign(double distance, const Point& point) const {
  if (distance <= rounding_ / 2) return 0;
  if (contains(point)) return -distance;
  if (!exposed_) return distance;
  // It may lie in the crack that rounding leaves between shells that touch.
  const double step = std::min(distance / 2, 8 * rounding_);
  const bool is_in_a_crack = std::ranges::any_of(identity, [&](const Point& axis) {
    return contains(point + step * axis) && contains(point - step * axis);
  });
  return is_in_a_crack ? -distance : distance;
}

double Body::distance(const Point& point) const {
  return with_sign(surface().distance(point), point);
}

double Body::distance_in_section(const Point& point) const {
  double least = infinity;
  for (const auto& [level, outline] : sections_)
    least = std::min(
        least, with_sign(outline.distance({point[0], point[1], 0}), {point[0], point[1], level}));
  return least;
}

}  // namespace weft::bodies
