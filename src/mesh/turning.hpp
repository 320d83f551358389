// Finds how the periodic sides of a mesh are turned against each other.
#pragma once

#include "base/errors.hpp"
#include "mesh/geometry.hpp"

namespace weft {

// Mesh files may hold few digits.
inline constexpr double likeness_in_files = 2e-3;

// How far the nodes of two periodic faces may be from copies of each other, relative to their size.
struct Likeness {
  double tolerance = 0;
  bool checks_translations = false;  // Or else takes them on trust, by their corners.
  Place place;
  std::string fix;
};

// Collective. Sides that are not moved or turned copies of each other, or that turn about several
// axes, are an InputError on all ranks.
Turning find_turning(const Mesh& mesh, const Likeness& likeness, const Communicator& ranks);

Point moved(const Point& point, const Turning& turning, const Screw& screw);

}  // namespace weft
