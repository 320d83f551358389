// Decides how the coefficient of a diffusive flux is to be averaged between two points.
#pragma once

#include <vector>

#include "grids/variable.hpp"

namespace weft::grids {

// It is uniform × factor / resistance.
struct Conductivity {
  Scalar uniform = 1;  // Along the axis.
  // Takes the mean of two points. It may vanish, as x² does on an axis, or T² ahead of a front.
  Scalar factor = 1;
  // Of the cell after each point. Cells add in series, so that a thin film insulates.
  Scalar resistance = 1;
  Scalar resistivity = 1;  // At the points.

  // The factors of the medium that the grid may not resolve.
  struct Part {
    Scalar value;
    bool divides = false;
  };
  std::vector<Part> abrupt;

  // The terms of a flux that have all of those, and so must meet the same resistance, and the rest.
  struct Terms {
    Scalar within;
    Scalar outside;
  };
  [[nodiscard]] Terms split(const Scalar& flux) const;
};

Conductivity conductivity_along(int axis, const Scalar& coefficient, const Grid& grid);

// Whether a kernel can evaluate it between the points.
bool is_formula(const Scalar& scalar);

}  // namespace weft::grids
