// Linearises a system's rates about its present state, with the coefficients frozen at each point.
#pragma once

#include <array>
#include <vector>

#include "solvers/equations/grid_system.hpp"

namespace weft::equations {

using expression::Scalar;

// How often each stencil is applied along each axis. An upwind difference is a central one plus
// a dissipative one, times the wind's sign.
struct Differences {
  grids::Triple first{};
  grids::Triple second{};
  grids::Triple upwind{};
  grids::Triple limited{};
  grids::Triple at_face{};  // Of order 0: what a condition adds to a boundary point.

  bool operator==(const Differences&) const = default;
  [[nodiscard]] bool is_none() const { return *this == Differences{}; }
  // Whether they are just so many derivatives, all along this axis.
  [[nodiscard]] bool are(int order, int axis) const;
  [[nodiscard]] bool dissipate() const {
    return upwind != grids::Triple{} || limited != grids::Triple{};
  }
  // Of the derivative that they stand for, which is even for the dissipative ones.
  [[nodiscard]] int order() const;
  // The most by which they multiply any wave on the grid.
  [[nodiscard]] double largest_symbol(const grids::Grid& grid) const;
};

// Coefficient × differences of a small change in a variable.
struct LinearTerm {
  int variable = 0;
  Differences differences;
  Scalar coefficient;
};

using LinearTerms = std::vector<LinearTerm>;

// The coefficients hold only advanced fields, and only central differences.
std::vector<LinearTerms> linearise(const GridSystem& system);

// Whether it varies in space, but not with the solution.
bool is_medium(const Scalar& coefficient);
// A difference joins one point's coefficient with its neighbour's, which matters at a jump. This
// gives the mean of the neighbours' where that is the larger.
Scalar with_neighbours(const LinearTerm& term, const grids::Grid& grid);

}  // namespace weft::equations
