// The boundary condition of one component of a field.
#pragma once

#include <array>

#include "expression/scalar.hpp"

namespace weft::expression {

// What holds at each point of one boundary. Where all flags are zero, nothing is imposed. No member
// holds derivatives, and on a grid none holds `normal`.
struct Condition {
  Scalar is_value;
  Scalar is_gradient;  // Along the outward normal.
  Scalar amount;
  Scalar is_flux;  // It acts only through the formulas, so kernels never see it.

  [[nodiscard]] bool holds() const { return is_value != 0 || is_gradient != 0 || is_flux != 0; }
  [[nodiscard]] std::array<Scalar, 4> parts() const {
    return {is_value, is_gradient, amount, is_flux};
  }
  [[nodiscard]] Condition with_each_part(const auto& change) const {
    return {change(is_value), change(is_gradient), change(amount), change(is_flux)};
  }
};

// A field's formula, and then the parts of its conditions.
inline std::vector<Scalar> all_formulas(const Scalar& own, std::span<const Condition> conditions) {
  std::vector<Scalar> all{own};
  for (const Condition& condition : conditions) {
    for (const Scalar& part : condition.parts()) all.push_back(part);
  }
  return all;
}

}  // namespace weft::expression
