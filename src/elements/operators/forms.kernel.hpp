// The pointwise part of each operator that is integrated at the nodes. The loops around it differ
// by device and variant; this does not.
//
// A form takes the input and its slopes along the reference axes at one node. It gives what to test
// against each basis function's value and, in `slope`, against its slopes.
#pragma once

#include "elements/operators/arguments.kernel.hpp"

namespace weft::kernel {

template <class T, int Dim, int Components>
struct Jet {
  Array<T, Components> value;
  Array<Array<T, Dim>, Components> slope;
  Array<T, Dim> coefficient;  // With an input, as many as the form asks for.
};

// A field with more components than Inputs is taken that many at a time.
template <int Inputs, int Outputs>
struct Form {
  static constexpr int inputs = Inputs;
  static constexpr int outputs = Outputs;
  static constexpr int coefficients = 0;
  static constexpr bool reads_slopes = true;
  static constexpr bool tests_slopes = false;
  static constexpr bool is_separable = false;
  // A local field is stored element by element. A local output is overwritten, not added to.
  static constexpr bool input_is_local = false;
  static constexpr bool output_is_local = false;
  static constexpr bool coefficient_is_local = false;
  template <class T, int Dim>
  using Stored = Metric<T, Dim>;
};

// The same form, between fields that are stored element by element.
template <class F>
struct ElementByElement : F {
  static constexpr bool input_is_local = true;
  static constexpr bool output_is_local = true;
};

// factor (∇v, ∇u) + mass_factor (v, u)
template <int Components>
struct Helmholtz : Form<Components, Components> {
  static constexpr bool tests_slopes = true;
  static constexpr bool is_separable = Components == 1;
  template <class T, int Dim>
  using Stored = Conductance<T, Dim>;

  template <class T, int Dim>
  static WEFT_FUNCTION auto at(const Jet<T, Dim, Components>& u, const auto& geometry,
                               auto factors) {
    Jet<T, Dim, Components> result;
    WEFT_UNROLL
    for (int c = 0; c < Components; ++c) {
      result.value[c] = factors.mass * geometry.jacobian * u.value[c];
      result.slope[c] = geometry.flux(factors.plain, u.slope[c]);
    }
    return result;
  }
};

// factor (∇v, κ ∇u) + mass_factor (v, u), where κ is the coefficient.
struct VaryingHelmholtz : Helmholtz<1> {
  static constexpr int coefficients = 1;
  static constexpr bool coefficient_is_local = true;
  static constexpr bool is_separable = false;

  template <class T, int Dim>
  static WEFT_FUNCTION auto at(const Jet<T, Dim, 1>& u, const auto& geometry, auto factors) {
    auto result = Helmholtz::at(u, geometry, factors);
    result.slope[0] = u.coefficient[0] * result.slope[0];
    return result;
  }
};

// J (∇u + ∇uᵀ)
template <class T, int Dim>
WEFT_FUNCTION Square<T, Dim> twice_the_strain(const Jet<T, Dim, Dim>& u, const auto& metric) {
  Square<T, Dim> gradient;
  WEFT_UNROLL
  for (int c = 0; c < Dim; ++c) gradient[c] = metric.gradient(u.slope[c]);
  Square<T, Dim> sum;
  WEFT_UNROLL
  for (int k = 0; k < Dim * Dim; ++k)
    sum[k / Dim][k % Dim] = gradient[k / Dim][k % Dim] + gradient[k % Dim][k / Dim];
  return sum;
}

// factor (∇v, ν (∇u + ∇uᵀ)) + mass_factor (v, u), where ν is the coefficient.
template <int Dim>
struct Stress : Form<Dim, Dim> {
  static constexpr int coefficients = 1;
  static constexpr bool coefficient_is_local = true;
  static constexpr bool tests_slopes = true;

  template <class T>
  static WEFT_FUNCTION auto at(const Jet<T, Dim, Dim>& u, const auto& metric, auto factors) {
    const Square<T, Dim> strain = twice_the_strain(u, metric);
    const T ratio = factors.plain * u.coefficient[0] / metric.jacobian;
    Jet<T, Dim, Dim> result{factors.mass * metric.jacobian * u.value};
    WEFT_UNROLL
    for (int c = 0; c < Dim; ++c) result.slope[c] = ratio * metric.contravariant(strain[c]);
    return result;
  }
};

// factor (v, Σⱼ gⱼ ∇uⱼ - g ∇·u), where g is the coefficient. The slopes along g cancel.
template <int Dim>
struct SlopesAcross : Form<Dim, Dim> {
  static constexpr int coefficients = Dim;

  template <class T>
  static WEFT_FUNCTION Jet<T, Dim, Dim> at(const Jet<T, Dim, Dim>& u, const auto& metric,
                                           auto factors) {
    Array<T, Dim> sum{};
    T convergence{};
    WEFT_UNROLL
    for (int c = 0; c < Dim; ++c) {
      sum = sum + u.coefficient[c] * u.slope[c];
      convergence -= metric.gradient(u.slope[c])[c];
    }
    return {factors.plain * (metric.gradient(sum) + convergence * u.coefficient)};
  }
};

// factor (v, ∇p)
template <int Dim>
struct Gradient : Form<1, Dim> {
  template <class T>
  static WEFT_FUNCTION Jet<T, Dim, Dim> at(const Jet<T, Dim, 1>& p, const auto& metric,
                                           auto factors) {
    return {factors.plain * metric.gradient(p.slope[0])};
  }
};

// factor (v, ∇×u). In 2D the curl of a vector is a scalar, and that of a scalar a vector.
template <int Inputs>
struct Curl : Form<Inputs, Inputs == 3 ? 3 : 3 - Inputs> {
  template <class T, int Dim>
  static WEFT_FUNCTION auto at(const Jet<T, Dim, Inputs>& u, const auto& metric, auto factors) {
    Array<Array<T, Dim>, Inputs> g;
    WEFT_UNROLL
    for (int c = 0; c < Inputs; ++c) g[c] = metric.gradient(u.slope[c]);
    Array<T, Curl::outputs> curl;
    if constexpr (Inputs == 1) curl = {{g[0][1], -g[0][0]}};
    if constexpr (Inputs == 2) curl = {{g[1][0] - g[0][1]}};
    if constexpr (Inputs == 3) curl = {{g[2][1] - g[1][2], g[0][2] - g[2][0], g[1][0] - g[0][1]}};
    return Jet<T, Dim, Curl::outputs>{factors.plain * curl};
  }
};

// factor (∇v, u)
template <int Dim>
struct WeakDivergence : Form<Dim, 1> {
  static constexpr bool reads_slopes = false;
  static constexpr bool tests_slopes = true;

  template <class T>
  static WEFT_FUNCTION Jet<T, Dim, 1> at(const Jet<T, Dim, Dim>& u, const auto& metric,
                                         auto factors) {
    return {{}, {{factors.plain * metric.contravariant(u.value)}}};
  }
};

// A form times a coefficient that may jump between elements, as its input may too.
template <class F, bool InputIsLocal = false>
struct Times : F {
  static constexpr int coefficients = 1;
  static constexpr bool coefficient_is_local = true;
  static constexpr bool input_is_local = InputIsLocal;

  template <class T, int Dim>
  static WEFT_FUNCTION auto at(const Jet<T, Dim, F::inputs>& u, const auto& metric, auto factors) {
    return F::at(u, metric, Factors<T>{factors.plain * u.coefficient[0], {}});
  }
};

// ∇f itself, which may jump between elements.
template <int Dim>
struct LocalGradient : ElementByElement<Form<1, Dim>> {
  template <class T>
  static WEFT_FUNCTION Jet<T, Dim, Dim> at(const Jet<T, Dim, 1>& f, const auto& metric,
                                           auto /*factors*/) {
    return {1 / metric.jacobian * metric.gradient(f.slope[0])};
  }
};

// factor (v, f), for an f that may jump between elements.
struct LocalMass : Form<1, 1> {
  static constexpr bool reads_slopes = false;
  static constexpr bool input_is_local = true;

  template <class T, int Dim>
  static WEFT_FUNCTION Jet<T, Dim, 1> at(const Jet<T, Dim, 1>& f, const auto& metric,
                                         auto factors) {
    return {factors.plain * metric.jacobian * f.value};
  }
};

// Dealiased convection has kernels of its own, which integrate factor (v, w·∇u) on Fine points
// along each axis. The wind w is the coefficient, and may be u itself.
template <int Fine, int Carried, bool IsOwnWind>
struct Convection {
  static constexpr int fine = Fine;
  static constexpr int carried = Carried;  // Components of u.
  static constexpr bool is_own_wind = IsOwnWind;
};

// How many components a form needs room for, where its results take the place of its input.
template <class F>
inline constexpr int work_components =
    F::tests_slopes && F::outputs > F::inputs ? F::outputs : F::inputs;

}  // namespace weft::kernel
