// Decides how the coefficient of a diffusive flux is to be averaged between two points.
#pragma once

#include <vector>

#include "grids/stencils/formula_range.hpp"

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

// The same, but a medium that holds it is not sampled between the points.
Scalar at_points(const Scalar& scalar);

// What does not vary along the axis stays in one piece.
std::vector<Conductivity::Part> factors_of(int axis, const Scalar& product);
// Puts such a factor into a product.
void include(Scalar& product, const Scalar& part, bool divides);

// Those that have one factor.
Conductivity::Terms terms_with(const Conductivity::Part& part, const Scalar& sum);

Conductivity conductivity_along(int axis, const Scalar& coefficient, const Grid& grid);

// A term of a flux, as uniform × factor × slope / resistance. Its rough factors are averaged over
// each cell as the resistance is, so that it is right whether they cancel that or not.
struct Drift {
  Scalar uniform = 1;
  Scalar factor = 1;
  Scalar slope;
};

// Of the terms that lie within the medium.
std::vector<Drift> drifts_of(int axis, const Scalar& terms, const Conductivity& medium,
                             const Grid& grid);

// At a point: the mean of the conductances of its two cells, and whether a central difference there
// would span a jump.
Scalar conductance_of(int axis, const Conductivity& medium);
Scalar is_near_a_jump(int axis, const Conductivity& medium, const Grid& grid);
// That mean, over the point's own conductivity.
Scalar shrinkage_of(int axis, const Conductivity& medium);

// An abrupt medium through which a field diffuses, and in which it therefore has kinks.
struct Medium {
  Scalar slope;  // The field's central difference.
  Conductivity conductivity;
};

}  // namespace weft::grids
