// Finds the element that holds a point, and where in it the point lies.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "exchange/route.hpp"
#include "mesh/box_tree.hpp"
#include "mesh/geometry.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// Searches one rank's elements. The mesh must outlive it.
class Locator {
 public:
  struct Candidate {
    double distance = geometry::infinity;  // Exactly 0 inside the element, so that neighbours tie.
    std::int64_t id = std::numeric_limits<std::int64_t>::max();
    std::size_t element = 0;
    Point reference{};
  };

  // A point may lie outside an element by `reach`, relative to its size, and by at most 0.15.
  Locator(const Mesh& mesh, double reach);

  // Among equals, the lowest id wins.
  [[nodiscard]] Candidate nearest(const Point& point) const { return scan(point, false); }
  // Quicker: any element that holds the point will do, and `likely` is tried first.
  [[nodiscard]] Candidate find(const Point& point, std::size_t likely) const;
  // In that element alone.
  [[nodiscard]] Candidate search(std::size_t element, const Point& sought) const;
  // Of all that is within reach of the fluid and of the solids, which a rank may have far apart.
  [[nodiscard]] const std::array<geometry::Bounds, 2>& bounds() const { return bounds_; }

 private:
  struct Sample {
    Point miss{};  // From the point sought.
    geometry::Tangents tangents{};
  };

  [[nodiscard]] Candidate scan(Point point, bool takes_first) const;
  [[nodiscard]] Sample sample(std::span<const Point> points, const Point& reference,
                              const Point& sought) const;
  [[nodiscard]] Point nearest_node(std::span<const Point> points, const Point& sought) const;

  const Mesh& mesh_;
  double reach_;
  std::vector<double> nodes_;
  std::vector<geometry::Bounds> tight_boxes_;
  BoxTree within_reach_;
  std::array<geometry::Bounds, 2> bounds_;
};

// The same on all ranks.
struct Location {
  int rank = 0;             // The one that holds the element.
  std::size_t element = 0;  // An index into that rank's elements.
  std::int64_t id = 0;
  Point reference{};  // Within [-1, 1] along each axis.
};

// How far outside the mesh a point may be asked for, relative to an element's size.
inline constexpr double probe_reach = 5e-3;

// A place in one of this rank's elements.
struct Spot {
  std::size_t element = 0;
  Point reference{};
};

// Where the points lie that each rank asks for. A reply by `route` with a value for each of the
// `spots` brings one for each of the `found`.
struct Lookup {
  std::vector<std::size_t> found;  // Of this rank's points.
  Route route;
  std::vector<Spot> spots;
  std::size_t questions = 0;  // That this rank put to ranks, about a point each.
};

// Where elements meet, only the slower way gives the same one on any ranks.
enum class Tie : std::uint8_t { any_element, lowest_id };

// Collective. A point costs the logarithm of the ranks and of the elements, and a question to each
// rank whose bounds hold it. Those are few if the mesh is partitioned.
Lookup look_up(const Locator& locator, std::span<const Point> points, Tie tie,
               const Communicator& ranks);

// Collective, with the same points on all ranks. Where elements meet, the lowest id wins. A point
// outside the mesh has no location, unless it is within 0.5% of an element's size: rounding and
// polynomial geometry move boundaries, so it is then taken to lie on the boundary.
std::vector<std::optional<Location>> locate(const Mesh& mesh, std::span<const Point> points,
                                            const Communicator& ranks);

}  // namespace weft
