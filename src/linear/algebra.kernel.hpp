// Sums, products and inner products of vectors.
#pragma once

#include "kernel/language.hpp"

namespace weft::kernel {

inline constexpr int most_terms = 8;

template <class Real>
struct CombinationArguments {
  Real* result;  // May be one of the vectors.
  Array<const Real*, most_terms> vectors;
  Array<Real, most_terms> factors;
  Real constant;
};

template <class Real, int Terms>
struct Combination : CombinationArguments<Real> {
  WEFT_FUNCTION void operator()(Index i) const {
    Real sum = this->constant;
    WEFT_UNROLL
    for (int k = 0; k < Terms; ++k) sum += this->factors[k] * this->vectors[k][i];
    this->result[i] = sum;
  }
};

struct WeighedArguments {
  CombinationArguments<double> others;
  double* vector;  // May be the result.
  const double* weights;
  double factor;
};

template <int Terms>
struct WeighedCombination : WeighedArguments {
  WEFT_FUNCTION void operator()(Index i) const {
    const double weighed = weights[i] * vector[i];
    double sum = factor * weighed;
    WEFT_UNROLL
    for (int k = 0; k < Terms; ++k) sum += others.factors[k] * others.vectors[k][i];
    vector[i] = weighed;
    others.result[i] = sum;
  }
};

template <class Real>
struct DotArguments {
  const Real* common;
  Array<const Real*, most_terms> vectors;
};

template <class Real, int Terms>
struct Dots : DotArguments<Real> {
  WEFT_FUNCTION Sums<Terms> operator()(Index i) const {
    const double factor = this->common[i];
    Sums<Terms> products;
    WEFT_UNROLL
    for (int k = 0; k < Terms; ++k) products[k] = factor * this->vectors[k][i];
    return products;
  }
};

template <class To, class From = To>
struct Product {
  To* result;
  const From* weights;
  const From* vector;

  WEFT_FUNCTION void operator()(Index i) const { result[i] = weights[i] * vector[i]; }
};

template <class To, class From>
struct Convert {
  To* result;
  const From* vector;
  double factor;

  WEFT_FUNCTION void operator()(Index i) const { result[i] = static_cast<To>(factor * vector[i]); }
};

struct TakeOut {
  double* vector;
  const double* along;
  const double* amount;  // One number.
  double factor;

  WEFT_FUNCTION void operator()(Index i) const { vector[i] -= factor * *amount * along[i]; }
};

struct LargestMagnitude {
  const double* vector;

  WEFT_FUNCTION Maxima<1> operator()(Index i) const {
    return {{{vector[i] < 0 ? -vector[i] : vector[i]}}};
  }
};

}  // namespace weft::kernel
