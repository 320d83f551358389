// A component of a field on a grid, with its equation and its boundary conditions.
#pragma once

#include <array>
#include <cmath>

#include "expression/condition.hpp"
#include "grids/blocks/grid.hpp"

namespace weft::grids {

using expression::Condition;
using expression::Scalar;

struct Variable {
  Scalar field;    // As Scope::add_field gave it.
  Scalar formula;  // Its rate of change if it is advanced, and else its definition.
  std::array<Condition, faces> conditions;
};

// Over the samples 0, 1, 2 and so on, these fill up to four dimensions of the unit cube evenly.
inline double scattered(int sample, int dimension) {
  constexpr std::array primes{2, 3, 5, 7};
  return std::fmod(sample * std::sqrt(primes[dimension]), 1.0);
}

inline double outward(int face) { return face % 2 == 0 ? -1 : 1; }

inline double place_of(int face, const Grid& grid) {
  const Axis& line = grid.axes[face / 2];
  return line.position(face % 2 * (line.points - 1));
}

// Along the axis, so it is negative before a high face.
inline Scalar distance_from(int face, const Grid& grid) {
  return expression::position(face / 2) - place_of(face, grid);
}

// Within so many points of the face. It is a function of position, which unlike a marker does not
// count as a field.
inline Scalar lies_near(int face, int points, const Grid& grid) {
  return is_less(abs(distance_from(face, grid)), (points - 0.5) * grid.axes[face / 2].spacing);
}

// In a formula: 1 on that face of the grid, and 0 elsewhere.
inline constexpr const char* face_marker = "on face";
inline Scalar on_face(int face) { return expression::field(face_marker, face); }
inline bool is_face_marker(const Scalar& node) {
  return node.is_field() && node.field() == face_marker;
}

}  // namespace weft::grids
