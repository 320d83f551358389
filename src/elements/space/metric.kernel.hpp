// The map from an element's reference coordinates r to positions x, at one node.
#pragma once

#include "kernel/language.hpp"

namespace weft::kernel {

// In order of the cost of their geometry.
enum class ElementShape : int { rectangular, affine, trilinear, curved };

template <class T, int Dim>
using Square = Array<Array<T, Dim>, Dim>;

// What first derivatives need.
template <class T, int Dim>
struct Metric {
  Square<T, Dim> cofactor;  // Row a is J ∇rₐ.
  T jacobian;               // J

  static constexpr int values = Dim * Dim + 1;

  static WEFT_FUNCTION Metric load(auto value) {
    Metric metric;
    WEFT_UNROLL
    for (int k = 0; k < Dim * Dim; ++k) metric.cofactor[k / Dim][k % Dim] = value(k);
    metric.jacobian = value(Dim * Dim);
    return metric;
  }

  // Row a of `tangent` is ∂x/∂rₐ.
  static WEFT_FUNCTION Metric from_tangents(const Square<T, Dim>& tangent) {
    Metric metric;
    if constexpr (Dim == 2) {
      metric.cofactor = {{{{tangent[1][1], -tangent[1][0]}}, {{-tangent[0][1], tangent[0][0]}}}};
    } else {
      WEFT_UNROLL
      for (int k = 0; k < 9; ++k) {
        const auto& b = tangent[(k / 3 + 1) % 3];
        const auto& c = tangent[(k / 3 + 2) % 3];
        metric.cofactor[k / 3][k % 3] =
            b[(k + 1) % 3] * c[(k + 2) % 3] - b[(k + 2) % 3] * c[(k + 1) % 3];
      }
    }
    metric.jacobian = metric.contravariant(tangent[0])[0];
    return metric;
  }

  // J ∇f, from the derivatives of f along the reference axes.
  [[nodiscard]] WEFT_FUNCTION Array<T, Dim> gradient(const Array<T, Dim>& slope) const {
    Array<T, Dim> result;
    WEFT_UNROLL
    for (int i = 0; i < Dim; ++i) {
      result[i] = cofactor[0][i] * slope[0];
      WEFT_UNROLL
      for (int a = 1; a < Dim; ++a) result[i] += cofactor[a][i] * slope[a];
    }
    return result;
  }

  // J v·∇rₐ
  [[nodiscard]] WEFT_FUNCTION Array<T, Dim> contravariant(const Array<T, Dim>& v) const {
    Array<T, Dim> result;
    WEFT_UNROLL
    for (int a = 0; a < Dim; ++a) {
      result[a] = cofactor[a][0] * v[0];
      WEFT_UNROLL
      for (int i = 1; i < Dim; ++i) result[a] += cofactor[a][i] * v[i];
    }
    return result;
  }

  // factor J ∇f·∇rₐ
  template <class Real>
  [[nodiscard]] WEFT_FUNCTION Array<T, Dim> flux(Real factor, const Array<T, Dim>& slope) const {
    Array<T, Dim> scaled = gradient(slope);
    const T ratio = factor / jacobian;
    WEFT_UNROLL
    for (int i = 0; i < Dim; ++i) scaled[i] *= ratio;
    return contravariant(scaled);
  }
};

// The less that the Laplacian needs: the symmetric J ∇rₐ·∇r_b, diagonal first. In 3D, J is its
// determinant, and so is not stored.
template <class T, int Dim>
struct Conductance {
  static constexpr int values = Dim == 3 ? 6 : 4;

  Array<T, Dim*(Dim + 1) / 2> entries;
  T jacobian;

  static WEFT_FUNCTION constexpr int entry(int a, int b) { return a == b ? a : Dim + a + b - 1; }

  static WEFT_FUNCTION Conductance load(auto value) {
    Conductance conductance;
    WEFT_UNROLL
    for (int k = 0; k < Dim * (Dim + 1) / 2; ++k) conductance.entries[k] = value(k);
    if constexpr (Dim == 3) {
      const auto& [xx, yy, zz, xy, xz, yz] = conductance.entries.values;
      conductance.jacobian = xx * (yy * zz - yz * yz) - xy * (xy * zz - 2 * yz * xz) - xz * xz * yy;
    } else {
      conductance.jacobian = value(values - 1);
    }
    return conductance;
  }

  template <class Real>
  [[nodiscard]] WEFT_FUNCTION Array<T, Dim> flux(Real factor, const Array<T, Dim>& slope) const {
    Array<T, Dim> result;
    WEFT_UNROLL
    for (int a = 0; a < Dim; ++a) {
      T sum = entries[entry(a, 0)] * slope[0];
      WEFT_UNROLL
      for (int b = 1; b < Dim; ++b) sum += entries[entry(a, b)] * slope[b];
      result[a] = factor * sum;
    }
    return result;
  }
};

// The tangents along a line of the first axis of a straight-sided element. There x is the sum, over
// sets of axes, of a coefficient times the product of those axes' coordinates.
template <class T, int Dim>
struct TrilinearLine {
  static constexpr int values = Dim << Dim;

  Square<T, Dim> middle{};
  Square<T, Dim> change{};

  // value(set * Dim + i) is a coefficient, with one bit of `set` for each axis. r[0] is not used.
  template <class Real>
  WEFT_FUNCTION TrilinearLine(auto value, const Array<Real, Dim>& r) {
    WEFT_UNROLL
    for (int k = 0; k < values; ++k) {
      const int set = k / Dim;
      const int a = k % Dim;
      if ((set >> a & 1) == 0) continue;
      Real product = 1;
      WEFT_UNROLL
      for (int b = 1; b < Dim; ++b) product *= b != a && (set >> b & 1) != 0 ? r[b] : 1;
      auto& sum = a > 0 && (set & 1) != 0 ? change[a] : middle[a];
      WEFT_UNROLL
      for (int i = 0; i < Dim; ++i) sum[i] += product * value(set * Dim + i);
    }
  }

  template <class Real>
  [[nodiscard]] WEFT_FUNCTION Metric<T, Dim> at(Real r) const {
    Square<T, Dim> tangent = middle;
    WEFT_UNROLL
    for (int k = Dim; k < Dim * Dim; ++k) tangent[k / Dim][k % Dim] += r * change[k / Dim][k % Dim];
    return Metric<T, Dim>::from_tangents(tangent);
  }
};

}  // namespace weft::kernel
