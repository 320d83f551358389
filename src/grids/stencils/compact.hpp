// Turns second derivatives, however they are spelt, into differences that conserve and that damp
// the shortest wave, as a central difference of a central difference would not.
//
// A derivative's argument is a flux. Each term a ∂f of it, along the same axis, becomes an exchange
// between pairs of points. What is left takes the central difference. Where f also has mixed
// derivatives, or the flux is not linear in ∂f, only that form bounds the energy. The term then
// stays in it, and a difference of high order restores the shortest waves (after Mattsson 2012).
//
// In a medium that changes abruptly, the other terms that it multiplies pass between the same
// pairs, and a full tensor takes the form of grids/stencils/strata.hpp.
//
// A boundary point takes the flux through its face as its one missing term.
#pragma once

#include <span>
#include <vector>

#include "grids/stencils/medium.hpp"

namespace weft::grids {

// What conditions tell of the faces. As it stands, nothing.
class Givens {
 public:
  explicit Givens(std::vector<Medium> others) : media(std::move(others)) {}
  virtual ~Givens() = default;

  // A flux, as it is within the grid, and with the values that are given on a face.
  [[nodiscard]] virtual Scalar inside(const Scalar& flux) const { return flux; }
  [[nodiscard]] virtual Scalar on(int /*face*/, const Scalar& flux) const { return flux; }
  // The derivative of f along the face's axis, if a condition bears on it. `own` differences.
  using Difference = std::function<Scalar(const Scalar&)>;
  [[nodiscard]] virtual Scalar slope(int /*face*/, const Scalar& f, const Difference& own) const {
    return own(f);
  }
  // Whether this derivative is to be a plain central difference of its argument.
  [[nodiscard]] virtual bool stays_central(const Scalar& /*node*/) const { return false; }
  // Whether this second derivative of f must sum by parts, which costs more than shifted stencils.
  [[nodiscard]] virtual bool needs_symmetry(const Scalar& /*node*/, const Scalar& /*f*/) const {
    return false;
  }
  // The fields with which the equation's own makes waves of first order along an axis.
  [[nodiscard]] virtual std::vector<Scalar> partners(int /*axis*/) const { return {}; }
  std::vector<Medium> media;  // Those of other equations.
};

class Compactor {
 public:
  // It looks for mixed derivatives in `formulas`, which must all be treated alike.
  Compactor(const Grid& grid, std::span<const Scalar> formulas);

  [[nodiscard]] Scalar compact(const Scalar& formula, const Givens& givens) const;
  // Those through which the formula's fluxes diffuse.
  [[nodiscard]] std::vector<Medium> media_in(const Scalar& formula, const Givens& givens) const;
  // The flux that the compact form of a derivative has on a face, along the axis.
  [[nodiscard]] Scalar flux_on(int face, const Scalar& derivative, const Givens& givens) const;
  // What a unit of flux along the axis, on that face, adds to its derivative.
  [[nodiscard]] double gain_on(int face) const;

 private:
  class Flux;
  class Sum;

  const Grid& grid_;
  std::vector<Scalar> mixed_;  // What has mixed derivatives.
  std::array<double, 3> edge_lengths_{};
};

}  // namespace weft::grids
