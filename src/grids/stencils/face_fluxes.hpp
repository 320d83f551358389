// Takes `limited_div` in two sweeps: the fluxes at the faces between points, and then their
// difference. So each face is computed once, and the laws of a system share their waves.
#pragma once

#include <span>

#include "grids/blocks/variable.hpp"

namespace weft::grids {

// A conservation law along one axis: capacity × dt(value) = -d(flux)/d(axis).
struct Law {
  Scalar flux;
  Scalar value;
  Scalar capacity;
};

// With the quantity of a node of `limited_div` as its value.
Law law_of(const Scalar& limited);

// That node, which stands for laws[own]. For a system, `jacobian` tells by rows how each flux
// changes with each value.
Scalar through_faces(const Scalar& limited, std::span<const Law> laws, int own = 0,
                     std::span<const Scalar> jacobian = {});

// The two nodes that it makes. Both have the stencil `limited`.
bool is_face_flux(const Scalar& node);
bool is_between_faces(const Scalar& node);

// Of a face flux: how many laws are computed with it, and which of them it is.
int laws_in(const Scalar& face_flux);
int own_law(const Scalar& face_flux);

}  // namespace weft::grids
