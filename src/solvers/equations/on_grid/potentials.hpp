// Drift in a potential that jumps. No difference of the potential gives Boltzmann's ratio across
// the jump, so ∂c + c ∂U is taken as exp(-U) ∂(c exp U) (Scharfetter & Gummel 1969). Boltzmann's
// factor is then a medium like any other.
#pragma once

#include <optional>
#include <vector>

#include "grids/blocks/variable.hpp"

namespace weft::equations {

using grids::Scalar;

class Potentials {
 public:
  explicit Potentials(const grids::Grid& grid) : grid_(grid) {}

  // A rate, with its definitions in place. Drift and diffusion may be one derivative in it, or two.
  Scalar in_rate(const Scalar& rate);
  // An expression that holds both.
  Scalar in_flux(const Scalar& flux);
  // The fields that the rates have come to use.
  [[nodiscard]] const std::vector<grids::Variable>& definitions() const { return definitions_; }

 private:
  struct Fit {
    Scalar field;
    Scalar energy;  // U.
    Scalar boltzmann;
  };

  std::optional<Scalar> fitted(const Scalar& drift, const Scalar& force, const Scalar& diffusion,
                               double weight, const Scalar& slope);
  Scalar fitted_slope(int axis, const Scalar& field, const Scalar& ratio, const Scalar& potential);
  Scalar boltzmann_factor(const Scalar& field, const Scalar& energy);
  Scalar with_drifts_in_medium(const Scalar& flux, const Fit& fit);

  const grids::Grid& grid_;
  std::vector<Fit> fits_;
  std::vector<grids::Variable> definitions_;
};

}  // namespace weft::equations
