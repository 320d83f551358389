// Differences on an axis with two ends that obey the rule of integration by parts, and so bound the
// energy and conserve what the equations do (Strand 1994; Mattsson & Nordström 2004).
#pragma once

#include <vector>

#include "grids/stencils/shortest_solution.hpp"

namespace weft::grids {

// For a spacing of 1. The two ends mirror each other, and beyond `rows` points from them the
// differences are central.
struct SummationByParts {
  using Matrix = std::vector<std::vector<Precise>>;

  SummationByParts(int radius, int points);

  int rows;
  int degree;  // First differences are exact up to this, and second ones up to one more.
  // The lengths that the points stand for. They are a diagonal norm, so they commute with any
  // coefficient.
  std::vector<Precise> weights;
  // The first difference times the weights: antisymmetric, but for -1/2 and 1/2 in the corners.
  Matrix skew;
  // Symmetric. With no flux at the ends, the second difference is Σ links[i][j] (u[j] - u[i]) over
  // weights[i].
  Matrix links;
};

}  // namespace weft::grids
