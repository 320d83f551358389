// The work at single nodes in an implicit step of diffusion.
#pragma once

#include "kernel/language.hpp"

namespace weft::kernel {

// Of diffusivity × stiffness + rate × mass + absorption.
template <class Real>
struct InvertDiagonal {
  Real* inverse;
  const double* stiffness;
  const double* mass;
  const double* varying;     // Multiplies the diffusivity, unless it is null.
  const double* absorption;  // May be null.
  double diffusivity;
  double rate;

  WEFT_FUNCTION void operator()(Index i) const {
    double sum =
        diffusivity * (varying != nullptr ? varying[i] : 1) * stiffness[i] + rate * mass[i];
    if (absorption != nullptr) sum += absorption[i];
    inverse[i] = static_cast<Real>(1 / sum);
  }
};

template <class Real>
struct AddAbsorption {
  Real* result;
  const Real* vector;
  const double* absorption;
  double factor;

  WEFT_FUNCTION void operator()(Index i) const {
    result[i] += static_cast<Real>(factor * absorption[i]) * vector[i];
  }
};

}  // namespace weft::kernel
