// The node of `limited_div` along one axis: a limited derivative that knows what its flux carries.
#pragma once

#include "expression/scalar.hpp"

namespace weft::expression {

// Its arguments are the flux, the quantity and the speed and the wind: 1 where dt(quantity) =
// -d(flux)/d(axis), and -1 where the sign is the other.
inline Scalar limited_flux(int axis, const Scalar& flux, const Scalar& quantity,
                           const Scalar& speed) {
  Scalar plain = limited_derivative(axis, flux, 1);
  return plain.is_derivative() ? Scalar(plain.label(), {flux, quantity, speed, 1}) : plain;
}

// The nodes that a grid makes of it have names.
inline bool is_limited_flux(const Scalar& node) {
  return node.is_derivative() && node.label().stencil == Stencil::limited &&
         node.label().field.empty() && node.arguments().size() > 2;
}

inline const Scalar& quantity_of(const Scalar& limited) { return limited.arguments()[1]; }
inline const Scalar& speed_of(const Scalar& limited) { return limited.arguments()[2]; }

}  // namespace weft::expression
