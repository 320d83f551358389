#include "mesh/bodies/shells.hpp"

#include <set>

#include "base/disjoint_sets.hpp"

namespace weft::bodies {
namespace {

using namespace geometry;

// One facet's use of an edge.
struct EdgeUse {
  std::pair<int, int> ends;  // Ascending.
  int facet = 0;
  bool ascends = false;

  auto operator<=>(const EdgeUse&) const = default;
};

// Facets by the numbers of their vertices.
class Patchwork {
 public:
  explicit Patchwork(std::span<const Facet> facets) : facets_(facets.size()) {
    std::vector<std::pair<Point, int>> corners;
    corners.reserve(3 * facets.size());
    for (const Facet& facet : facets) {
      for (const Point& corner : facet.corners) corners.emplace_back(corner, corners.size());
    }
    std::ranges::sort(corners);
    for (const auto& [point, corner] : corners) {
      if (vertices_.empty() || vertices_.back() != point) vertices_.push_back(point);
      facets_[corner / 3][corner % 3] = static_cast<int>(vertices_.size()) - 1;
    }
    find_edges();
  }

  [[nodiscard]] bool is_closed() const { return open_.empty(); }
  [[nodiscard]] Bounds bounds() const { return bounds_of(vertices_); }

  [[nodiscard]] OpenEdge first_hole() const {
    const EdgeUse& edge = *std::ranges::min_element(open_, {}, &EdgeUse::facet);
    return {vertices_[edge.ends.first], vertices_[edge.ends.second], edge.facet,
            static_cast<int>(std::ranges::count(uses_, edge.ends, &EdgeUse::ends)), open_.size()};
  }

  // Joins the ends of open edges that are this near to each other.
  void weld(double reach) {
    const FacetTree ends = open_ends();
    DisjointSets sets(vertices_.size());
    bool has_joined = false;
    for (const Facet& end : ends.facets()) {
      ends.within(widened(bounds_of(end.corners), reach),
                  [&](const Facet& other) { has_joined |= sets.join(end.shell, other.shell); });
    }
    if (!has_joined) return;
    for (auto& facet : facets_) {
      for (int& vertex : facet) vertex = sets.root_of(vertex);
    }
    find_edges();
  }

  // Leads each open edge by the ends of others that lie on it, with facets of no area.
  void seal(double reach) {
    const FacetTree ends = open_ends();
    for (const EdgeUse& edge : open_) {
      const int from = edge.ascends ? edge.ends.first : edge.ends.second;
      const int to = edge.ascends ? edge.ends.second : edge.ends.first;
      const Point along = vertices_[to] - vertices_[from];
      std::vector<std::pair<double, int>> stops;
      ends.within(widened(bounds_of(std::array{vertices_[from], vertices_[to]}), reach),
                  [&](const Facet& end) {
                    const Point offset = end.corners[0] - vertices_[from];
                    const double share = dot(offset, along) / dot(along, along);
                    if (share > 0 && share < 1 && length(offset - share * along) <= reach)
                      stops.emplace_back(share, end.shell);
                  });
      std::ranges::sort(stops);
      stops.emplace_back(1, to);
      for (std::size_t i = 1; i < stops.size(); ++i)
        facets_.push_back({from, stops[i].second, stops[i - 1].second});
    }
    find_edges();
  }

  void drop_repeats() {
    std::set<std::array<int, 3>> seen;
    for (auto& facet : facets_) {
      std::array<int, 3> sorted = facet;
      std::ranges::sort(sorted);
      if (!seen.insert(sorted).second) facet = {};
    }
    find_edges();
  }

  // Where bodies share an edge its facets pair up in the file's order, which keeps each body whole.
  [[nodiscard]] Shells shells() const {
    DisjointSets sets(facets_.size());
    for (std::size_t i = 0; i < uses_.size(); i += 2) sets.join(uses_[i].facet, uses_[i + 1].facet);
    Shells shells;
    std::vector<int> shell_of_root(facets_.size(), -1);
    for (int index = 0; index < std::ssize(facets_); ++index) {
      if (has_collapsed(facets_[index])) continue;
      int& shell = shell_of_root[sets.root_of(index)];
      if (shell < 0) {
        shell = static_cast<int>(shells.is_oriented.size());
        shells.is_oriented.push_back(true);
      }
      const auto [a, b, c] = facets_[index];
      shells.facets.push_back({{vertices_[a], vertices_[b], vertices_[c]}, shell});
    }
    for (std::size_t i = 0; i < uses_.size(); i += 2) {
      if (uses_[i].ascends == uses_[i + 1].ascends)
        shells.is_oriented[shell_of_root[sets.root_of(uses_[i].facet)]] = false;
    }
    return shells;
  }

 private:
  static bool has_collapsed(const std::array<int, 3>& facet) {
    return facet[0] == facet[1] || facet[1] == facet[2] || facet[2] == facet[0];
  }

  void find_edges() {
    uses_.clear();
    for (int index = 0; index < std::ssize(facets_); ++index) {
      const auto& facet = facets_[index];
      for (int k = 0; k < 3 && !has_collapsed(facet); ++k) {
        const int next = facet[(k + 1) % 3];
        uses_.push_back({std::minmax(facet[k], next), index, facet[k] < next});
      }
    }
    std::ranges::sort(uses_);
    open_.clear();
    for (std::size_t first = 0, end = 0; first < uses_.size(); first = end) {
      while (end < uses_.size() && uses_[end].ends == uses_[first].ends) ++end;
      if ((end - first) % 2 == 1) open_.push_back(uses_[first]);
    }
  }

  // As facets that are points, each with its vertex for a shell.
  [[nodiscard]] FacetTree open_ends() const {
    std::vector<bool> is_listed(vertices_.size());
    std::vector<Facet> ends;
    for (const EdgeUse& edge : open_) {
      for (const int vertex : {edge.ends.first, edge.ends.second}) {
        const Point& point = vertices_[vertex];
        if (!is_listed[vertex]) ends.push_back({{point, point, point}, vertex});
        is_listed[vertex] = true;
      }
    }
    return FacetTree(std::move(ends));
  }

  std::vector<Point> vertices_;
  std::vector<std::array<int, 3>> facets_;
  std::vector<EdgeUse> uses_;  // Sorted.
  std::vector<EdgeUse> open_;  // The first use of each open edge.
};

}  // namespace

double rounding_within(const Bounds& bounds) {
  return std::min(1e-6 * bounds.magnitude(), 1e-4 * length(bounds.extent()));
}

Closure close_shells(std::span<const Facet> facets) {
  Patchwork patchwork(facets);
  // Six digits, or six decimals of a small body, are rounded by this much.
  const Bounds bounds = patchwork.bounds();
  const double reach = std::max(10 * rounding_within(bounds), 3e-5 * length(bounds.extent()));
  // The nearest first, so that no fine detail is lost where less will do.
  for (const double share : {1e-6, 1e-3, 0.03, 1.0}) {
    if (!patchwork.is_closed()) patchwork.weld(share * reach);
  }
  if (patchwork.is_closed()) return {patchwork.shells()};

  Patchwork sealed = patchwork;
  sealed.seal(reach);
  if (sealed.is_closed()) return {sealed.shells()};
  patchwork.drop_repeats();
  patchwork.seal(reach);
  if (patchwork.is_closed()) return {patchwork.shells()};
  return {.hole = sealed.first_hole()};
}

}  // namespace weft::bodies
