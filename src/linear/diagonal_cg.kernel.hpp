// The passes of conjugate gradients with a diagonal preconditioner D, each over one component.
#pragma once

#include "kernel/language.hpp"

namespace weft::kernel {

struct CgArguments {
  float* correction;
  float* residual;
  float* direction;
  float* product;  // A times the direction.
  const float* inverse_diagonal;
  const float* weights;  // W, of the norm.
  double* solution;
  const double* first_residual;
  double scale;  // The single-precision vectors are in this unit.
  float alpha;
  float beta;
  // On a GPU, unless they are null, α is the ratio of these two's sums. They have every second
  // place.
  const double* energies;
  const double* curvatures;
  int components;

  [[nodiscard]] WEFT_FUNCTION float length() const {
    if (sub_group_width == 0 || energies == nullptr) return alpha;
    double energy = 0;
    double curvature = 0;
    for (int c = 0; c < components; ++c) {
      energy += energies[2 * c];
      curvature += curvatures[2 * c];
    }
    return static_cast<float>(energy / curvature);
  }
};

// r = r₀, p = D⁻¹r; gives r·D⁻¹r.
struct CgStart : CgArguments {
  WEFT_FUNCTION Sums<1> operator()(Index i) const {
    const auto r = static_cast<float>(first_residual[i] * (1 / scale));
    residual[i] = r;
    direction[i] = inverse_diagonal[i] * r;
    correction[i] = product[i] = 0;
    return {{{r * inverse_diagonal[i] * r}}};
  }
};

// Gives p·Ap.
struct CgCurvature : CgArguments {
  WEFT_FUNCTION Sums<1> operator()(Index i) const { return {{{direction[i] * product[i]}}}; }
};

// r -= α Ap; gives r·D⁻¹r and |W r|².
template <bool IsWeighted>
struct CgDescend : CgArguments {
  WEFT_FUNCTION Sums<2> operator()(Index i) const {
    const float r = residual[i] - length() * product[i];
    residual[i] = r;
    const float size = IsWeighted ? weights[i] * r : r;
    return {{{r * inverse_diagonal[i] * r, size * size}}};
  }
};

// δ += α p, p = D⁻¹r + β p; clears the product for the operator to add to.
struct CgTurn : CgArguments {
  WEFT_FUNCTION void operator()(Index i) const {
    correction[i] += alpha * direction[i];
    direction[i] = inverse_diagonal[i] * residual[i] + beta * direction[i];
    product[i] = 0;
  }
};

// x += δ + α p
struct CgFinish : CgArguments {
  WEFT_FUNCTION void operator()(Index i) const {
    solution[i] += scale * (correction[i] + alpha * direction[i]);
  }
};

}  // namespace weft::kernel
