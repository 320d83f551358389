// The solid that closed surfaces enclose, and the signed distance to it.
#pragma once

#include "mesh/bodies/shells.hpp"

namespace weft::bodies {

// The union of what its shells enclose. A shell that lies wholly in the solid is a cavity,
// whichever way it faces: Gmsh turns the facets of a cavity as it does those of a ball.
class Body {
 public:
  // Surfaces that are nearer to each other than `rounding` touch.
  Body(Shells shells, double rounding);

  [[nodiscard]] const geometry::Bounds& bounds() const { return bounds_; }
  [[nodiscard]] std::ptrdiff_t cavities() const { return std::ranges::count(weights_, -1); }
  // Whether the plane z = 0 cuts it, or holds a face of it.
  [[nodiscard]] bool has_section() const { return !sections_.empty(); }

  // To the nearest point that has the outside next to it. It is negative inside, and 0 within
  // rounding of the surface.
  [[nodiscard]] double distance(const Point& point) const;
  // The same within that section.
  [[nodiscard]] double distance_in_section(const Point& point) const;

 private:
  [[nodiscard]] std::vector<int> shells_around(const Point& point) const;
  [[nodiscard]] bool contains(const Point& point) const;
  [[nodiscard]] double with_sign(double distance, const Point& point) const;
  [[nodiscard]] const FacetTree& surface() const { return exposed_ ? *exposed_ : facets_; }

  [[nodiscard]] std::vector<Facet> cut_where_shells_meet() const;
  [[nodiscard]] std::array<Point, 2> sides_of(const Facet& facet) const;
  void find_cavities(std::span<const Facet> pieces);
  void cut_section(double level);

  FacetTree facets_;
  std::vector<bool> is_oriented_;
  std::vector<int> weights_;  // For each shell: 1, or -1 for a cavity.
  double rounding_;
  geometry::Bounds bounds_;
  std::optional<FacetTree> exposed_;  // If some facets have solid on both sides: all but those.
  // Just above and below z = 0, since a face may lie there: each level, and its edges as facets of
  // no area at z = 0.
  std::vector<std::pair<double, FacetTree>> sections_;
};

}  // namespace weft::bodies
