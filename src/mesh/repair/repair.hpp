// Repairs the elements that curved boundaries tangle or squeeze.
#pragma once

#include <string>
#include <vector>

#include "mesh/mesh.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// Over all ranks.
struct Repair {
  std::int64_t tangled = 0;
  std::int64_t squeezed = 0;  // Those besides.
  std::int64_t added = 0;
  std::int64_t bent = 0;
  double least_straight_height = 0;
  // Where nothing else helped, a boundary has lost some of its curve.
  double largest_shift = 0;
  std::string place_of_shift;
};

// Collective. `straight` has each element's corners as they would be without curves, or is empty if
// they are where they are. The curves are polynomials of `degree`, up to the mesh's order. Periodic
// sides must be joined. An element that is invalid even without its curves
// is left alone.
Repair repair_curves(Mesh& mesh, std::vector<Point> straight, int degree, const Turning& turning,
                     const Communicator& ranks);

}  // namespace weft
