// Finds which of many triangles are near a point, in a box or on a ray, in a time that grows with
// the logarithm of their number.
#pragma once

#include <functional>

#include "mesh/geometry.hpp"

namespace weft::bodies {

struct Facet {
  std::array<Point, 3> corners;  // They may coincide, or lie on a line.
  int shell = 0;                 // The closed surface that it is part of.

  // Twice its area long.
  [[nodiscard]] Point normal() const;
};

geometry::Bounds widened(geometry::Bounds bounds, double margin);

class FacetTree {
 public:
  explicit FacetTree(std::vector<Facet> facets = {});

  // In an order of its own.
  [[nodiscard]] const std::vector<Facet>& facets() const { return facets_; }
  // Infinite if there is no facet.
  [[nodiscard]] double distance(const Point& point) const;
  // Visits those whose own boxes meet this one.
  void within(const geometry::Bounds& box, const std::function<void(const Facet&)>& visit) const;
  // Visits those that a ray up the x axis passes through, with the sign of their normals' x. The
  // ray runs as if it were moved a little up y and z, so it never meets an edge.
  void along_ray(const Point& start, const std::function<void(const Facet&, int)>& visit) const;

 private:
  // A cylinder round some facets. Those of a smooth surface fit it far more closely than a box,
  // of which a distant point would have to open ever more as they get finer.
  struct Disc {
    Point centre{};
    Point axis{};
    double radius = 0;
    double half_height = 0;

    Disc(std::span<const Facet> facets, const Point& middle);
    [[nodiscard]] double square_to(const Point& point) const;
  };

  // Each is followed by the first of its halves.
  struct Node {
    geometry::Bounds bounds;
    Disc disc;
    int first = 0;  // Its facets.
    int count = 0;
    int second_half = 0;  // 0 if it is not halved.
  };

  void add(int first, int count);
  void approach(int node, const Point& point, double& least_square) const;
  void search(int node, const geometry::Bounds& box,
              const std::function<void(const Facet&)>& visit) const;

  std::vector<Facet> facets_;
  std::vector<Node> nodes_;
};

}  // namespace weft::bodies
