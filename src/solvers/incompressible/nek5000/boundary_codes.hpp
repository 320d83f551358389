// Finds which of Nek5000's codes a boundary has in the end, from the mesh, the maps and user code.
#pragma once

#include "solvers/incompressible/nek5000/draft.hpp"

namespace weft::incompressible::nek5000 {

struct BoundaryCode {
  // The constant at `index`, if all faces have the same.
  [[nodiscard]] UserValue constant(int index) const;

  std::string code;
  std::string unclear;  // If not empty, why the code is not known.
  std::set<std::array<double, 3>> constants;
};

// The boundary with the empty name is made of the faces that are on no other.
BoundaryCode code_on(const Draft& draft, const std::string& boundary, const Unknown& unknown);

}  // namespace weft::incompressible::nek5000
