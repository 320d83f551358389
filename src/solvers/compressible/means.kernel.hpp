// The means of two states of a gas, logarithmic ones included, for two-point fluxes.
#pragma once

#include "solvers/compressible/gas.kernel.hpp"

namespace weft::kernel::gas {

// Of a positive, normal number. The library would take a pack's lanes one by one.
template <class T>
WEFT_FUNCTION T logarithm(T x) {
  if constexpr (HasPack<T>) {
    using Bits = typename Simd<unsigned long, sizeof(T) / sizeof(double)>::Pack;
    constexpr unsigned long one = 0x3ff0000000000000, root_half = 0x3fe6a09e667f3bcd;
    constexpr unsigned long two_to_52 = 0x4330000000000000;
    // x = 2^exponent × mantissa, with the mantissa between √½ and √2.
    // A cast between packs keeps their bits.
    const auto bits = reinterpret_cast<Bits>(x);
    const Bits biased = (bits + (one - root_half)) >> 52U;
    const auto mantissa = reinterpret_cast<T>(bits + one - (biased << 52U));
    const T exponent = reinterpret_cast<T>(biased | two_to_52) - (0x1p52 + 1023);
    // log(mantissa) = 2 atanh(f), with the series' even and odd terms summed side by side.
    const T f = (mantissa - 1) / (mantissa + 1);
    const T z = f * f;
    const T zz = z * z;
    const T even = 2 + zz * (2. / 5 + zz * (2. / 9 + zz * (2. / 13 + zz * (2. / 17))));
    const T odd = 2. / 3 + zz * (2. / 7 + zz * (2. / 11 + zz * (2. / 15 + zz * (2. / 19))));
    return exponent * 0.6931471805599453 + f * (even + z * odd);
  } else {
    return log(x);
  }
}

// Half of each primitive variable, so that a mean is a sum, and half of two logarithms.
template <class T, int Dim>
struct Halves : Primitive<T, Dim> {
  T log_density;
  T log_temperature;
};

template <class T, int Dim>
WEFT_FUNCTION Primitive<T, Dim> times(double factor, const Primitive<T, Dim>& node) {
  return {factor * node.density, scaled(factor, node.velocity), factor * node.pressure,
          factor * node.temperature};
}

// Without the logarithms.
template <class T, int Count>
WEFT_FUNCTION Halves<T, Count - 2> halves(const Array<T, Count>& state, const Gas& gas) {
  Halves<T, Count - 2> node{};
  node.density = 0.5 * state[0];
  const T half_volume = 0.5 / state[0];
  T internal = state[Count - 1];
  WEFT_UNROLL
  for (int i = 0; i < Count - 2; ++i) {
    node.velocity[i] = state[1 + i] * half_volume;
    internal -= state[1 + i] * node.velocity[i];
  }
  node.pressure = 0.5 * (gas.gamma - 1) * internal;
  node.temperature = (half_volume + half_volume) * node.pressure;
  return node;
}

// Two values whose logarithms differ by less are close: the series below are then exact to
// rounding, and a quotient of differences would not be.
constexpr double closeness = 0.07;

// Positive if the two are not close.
template <class T>
WEFT_FUNCTION T beyond_closeness(T a, T b) {
  return magnitude(b - a) - closeness / 2 * (a + b);
}

// a / b and c / d, for one division.
template <class T>
WEFT_FUNCTION Array<T, 2> quotients(T a, T b, T c, T d) {
  const T inverse = 1 / (b * d);
  return {{a * (d * inverse), c * (b * inverse)}};
}

// Of density and of temperature.
template <class T, int Dim>
WEFT_FUNCTION Array<T, 2> differences_over_sums(const Halves<T, Dim>& a, const Halves<T, Dim>& b) {
  return quotients(b.density - a.density, a.density + b.density, b.temperature - a.temperature,
                   a.temperature + b.temperature);
}

// In even powers.
template <class T>
WEFT_FUNCTION T series(T f, double first, double second, double third, double fourth) {
  const T z = f * f;
  return 1 + z * (first + z * (second + z * (third + z * fourth)));
}

template <class T, int Dim>
WEFT_FUNCTION void take_logarithms(Halves<T, Dim>& node) {
  node.log_density = 0.5 * logarithm(node.density);
  node.log_temperature = 0.5 * logarithm(node.temperature);
}

// For less work, those of the ratios to a node that is close. Only their differences matter.
template <class T, int Dim>
WEFT_FUNCTION void take_logarithms(Halves<T, Dim>& node, const Halves<T, Dim>& close) {
  const auto atanh = [](T f) { return f * series(f, 1. / 3, 1. / 5, 1. / 7, 1. / 9); };
  const Array<T, 2> ratios = differences_over_sums(close, node);
  node.log_density = atanh(ratios[0]);
  node.log_temperature = atanh(ratios[1]);
}

template <class T>
struct LogMeans {
  T density;      // Δρ / Δ log ρ
  T temperature;  // The inverse of that mean of 1 / T.
};

// With no division: the arithmetic means times tanh(f) / f and 2 g / sinh(2 g).
template <class T, int Dim>
WEFT_FUNCTION LogMeans<T> close_log_means(const Halves<T, Dim>& a, const Halves<T, Dim>& b) {
  const T f = b.log_density - a.log_density;
  const T g = b.log_temperature - a.log_temperature;
  return {(a.density + b.density) * series(f, -1. / 3, 2. / 15, -17. / 315, 62. / 2835),
          (a.temperature + b.temperature) * series(g, -2. / 3, 14. / 45, -124. / 945, 254. / 4725)};
}

template <class T, int Dim>
WEFT_FUNCTION LogMeans<T> log_means(const Halves<T, Dim>& a, const Halves<T, Dim>& b) {
  constexpr double limit = closeness * closeness / 4;
  const T f = b.log_density - a.log_density;
  const T g = b.log_temperature - a.log_temperature;
  const LogMeans<T> close = close_log_means(a, b);
  const Array<T, 2> far = quotients(b.density - a.density, f * f < limit ? T{} + 1 : f,
                                    4 * a.temperature * b.temperature * g,
                                    g * g < limit ? T{} + 1 : b.temperature - a.temperature);
  return {f * f < limit ? close.density : far[0], g * g < limit ? close.temperature : far[1]};
}

// Of nodes without logarithms, each of which is in this pair alone. With f the difference over the
// sum, the series are f / atanh(f) and (1 - f²) atanh(f) / f.
template <class T, int Dim>
WEFT_FUNCTION LogMeans<T> lone_log_means(const Halves<T, Dim>& a, const Halves<T, Dim>& b) {
  const T density = a.density + b.density;
  const T temperature = a.temperature + b.temperature;
  if (any_positive(larger(beyond_closeness(a.density, b.density),
                          beyond_closeness(a.temperature, b.temperature)))) {
    return log_means<T, Dim>({a, T{}, T{}}, {b, 0.5 * logarithm(b.density / a.density),
                                             0.5 * logarithm(b.temperature / a.temperature)});
  }
  const Array<T, 2> ratios = differences_over_sums(a, b);
  return {density * series(ratios[0], -1. / 3, -4. / 45, -44. / 945, -428. / 14175),
          temperature * series(ratios[1], -2. / 3, -2. / 15, -2. / 35, -2. / 63)};
}

}  // namespace weft::kernel::gas
