// Joins loose triangles into closed surfaces, across the flaws that programs leave in them.
#pragma once

#include <optional>

#include "mesh/bodies/facet_tree.hpp"

namespace weft::bodies {

struct Shells {
  std::vector<Facet> facets;
  // For each shell, whether its facets all face the same side of it.
  std::vector<bool> is_oriented;
};

// An edge that an odd number of facets share.
struct OpenEdge {
  Point from{};
  Point to{};
  int facet = 0;   // The first of them, by its index.
  int facets = 0;  // Their number.
  std::size_t like_it = 0;
};

struct Closure {
  Shells shells;
  std::optional<OpenEdge> hole;  // The first. There are then no shells.
};

// Of coordinates that were stored in single precision, or printed with seven digits.
double rounding_within(const geometry::Bounds& bounds);

// Where the facets would be open otherwise, it joins corners that differ by rounding, seals corners
// that lie on another facet's edge, and drops facets that repeat.
Closure close_shells(std::span<const Facet> facets);

}  // namespace weft::bodies
