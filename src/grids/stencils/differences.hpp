// Makes and recognises the nodes of differences, which a grid takes even of a formula that could be
// differentiated exactly.
#pragma once

#include "expression/rewrite.hpp"
#include "grids/blocks/variable.hpp"
#include "grids/stencils/face_fluxes.hpp"

namespace weft::grids {

inline Scalar difference(int axis, expression::Stencil stencil, std::vector<Scalar> arguments) {
  return Scalar({.operation = expression::Operation::derivative, .index = axis, .stencil = stencil},
                std::move(arguments));
}

inline Scalar central_difference(int axis, const Scalar& of) {
  return difference(axis, expression::Stencil::central, {of});
}

inline Scalar second_difference(int axis, const Scalar& of) {
  return difference(axis, expression::Stencil::second, {central_difference(axis, of)});
}

inline bool has_stencil(const Scalar& node, expression::Stencil stencil) {
  return node.is_derivative() && node.label().stencil == stencil;
}

inline bool is_central(const Scalar& node) {
  return has_stencil(node, expression::Stencil::central) ||
         has_stencil(node, expression::Stencil::of_flux);
}

// Those outside all other derivatives.
inline std::vector<Scalar> central_differences_in(const Scalar& formula) {
  std::vector<Scalar> slopes = outer_inputs(formula);
  std::erase_if(slopes, std::not_fn(is_central));
  return slopes;
}

// How many of its arguments it reads at neighbours: all but a wind, or the flux at a boundary.
inline std::size_t differenced(const Scalar& node) {
  const bool has_wind = has_stencil(node, expression::Stencil::upwind) ||
                        (has_stencil(node, expression::Stencil::limited) && !is_face_flux(node));
  return node.arguments().size() - (has_wind ? 1 : 0);
}

}  // namespace weft::grids
