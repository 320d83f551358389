// The parts of Einstein's equations that are solved mode by mode. A team takes a row of modes.
#pragma once

#include "solvers/cosmology/mesh.kernel.hpp"

namespace weft::kernel {

// A factor that depends on the size of n is given at these fractions of it, from 0.
constexpr int gains_per_wave_number = 8;
constexpr int gains_for(int side) { return gains_per_wave_number * side * 7 / 8 + 2; }

template <class Real>
struct ModeArguments {
  Array<Real*, 6> modes;  // Of complex numbers.
  // For each index along an axis, the complex factor that a backward difference brings.
  const Real* differences;
  ModeRod rod;
  double factor;
  double screening;   // For Poisson. If it is zero, so is the mean of the solution.
  double chi_factor;  // For SplitVector and Respond.
  const Real* gains;
  double mean;  // For Respond.
};

// The lattice's derivatives at one mode. They keep track of the staggering: a backward difference
// takes a value from an edge to a vertex, and a forward one the other way.
template <class Real>
struct Wave {
  Index place;
  Array<Complex<Real>, 3> backward;

  WEFT_FUNCTION Complex<Real> forward(int axis) const {
    return {-backward[axis].re, backward[axis].im};
  }
  // K², so that the Laplacian is -K².
  WEFT_FUNCTION Real squared() const {
    return backward[0].norm() + backward[1].norm() + backward[2].norm();
  }
  WEFT_FUNCTION Real inverse(Real shift = 0) const {
    const Real sum = squared() + shift;
    return (sum > 0 ? Real{1} : Real{0}) / (sum > 0 ? sum : 1);
  }
};

template <class Real, int N, int Across>
struct OverModes : ModeArguments<Real> {
  using Local = NoLocal;

  template <class Work>
  WEFT_FUNCTION void for_each_wave(Team team, Work work) const {
    const ModeRow<N, Across> row(team.item, this->rod);
    const Complex<Real> y = number(this->differences, row.y), z = number(this->differences, row.z);
    row.for_each(team, [&](int x) {
      work(Wave<Real>{row.origin + x, {number(this->differences, x), y, z}});
    });
  }

  // Calls work(wave, gain).
  template <class Work>
  WEFT_FUNCTION void for_each_gain(Team team, Work work) const {
    const ModeRow<N, Across> row(team.item, this->rod);
    const int y = row.wave_number(row.y), z = row.wave_number(row.z);
    for_each_wave(team, [&](const Wave<Real>& wave) {
      const auto x = static_cast<int>(wave.place - row.origin);
      const Real place = gains_per_wave_number * root(static_cast<Real>(x * x + y * y + z * z));
      const Real* gain = this->gains + static_cast<int>(place);
      work(wave,
           gain[0] + (place - static_cast<Real>(static_cast<int>(place))) * (gain[1] - gain[0]));
    });
  }

  static WEFT_FUNCTION Complex<Real> number(const Real* numbers, Index at) {
    return {numbers[2 * at], numbers[2 * at + 1]};
  }
  WEFT_FUNCTION Complex<Real> get(int field, const Wave<Real>& wave) const {
    return number(this->modes[field], wave.place);
  }
  WEFT_FUNCTION void set(int field, const Wave<Real>& wave, Complex<Real> value) const {
    this->modes[field][2 * wave.place] = value.re;
    this->modes[field][2 * wave.place + 1] = value.im;
  }
};

// Solves (∇² - screening) u = factor × source, in place.
template <class Real, int N, int Across>
struct Poisson : OverModes<Real, N, Across> {
  WEFT_FUNCTION void operator()(Team team, NoLocal& /*local*/) const {
    const auto scale = static_cast<Real>(-this->factor);
    const auto shift = static_cast<Real>(this->screening);
    this->for_each_wave(team, [&](const Wave<Real>& wave) {
      this->set(0, wave, this->get(0, wave) * (scale * wave.inverse(shift)));
    });
  }
};

// Likewise, where the gain's share of ∇²u needs no source.
template <class Real, int N, int Across>
struct AssistedPoisson : OverModes<Real, N, Across> {
  WEFT_FUNCTION void operator()(Team team, NoLocal& /*local*/) const {
    const auto scale = static_cast<Real>(-this->factor);
    const auto shift = static_cast<Real>(this->screening);
    this->for_each_gain(team, [&](const Wave<Real>& wave, Real gain) {
      this->set(0, wave,
                this->get(0, wave) * (scale * wave.inverse(shift - gain * wave.squared())));
    });
  }
};

// Solves ∇²u = (1 + gain) × factor × source.
template <class Real, int N, int Across>
struct BoostedPoisson : OverModes<Real, N, Across> {
  WEFT_FUNCTION void operator()(Team team, NoLocal& /*local*/) const {
    const auto scale = static_cast<Real>(-this->factor);
    this->for_each_gain(team, [&](const Wave<Real>& wave, Real gain) {
      this->set(0, wave, this->get(0, wave) * (scale * (1 + gain) * wave.inverse()));
    });
  }
};

// Turns u into mean + gain × (chi_factor - factor × ∇²) u.
template <class Real, int N, int Across>
struct Respond : OverModes<Real, N, Across> {
  WEFT_FUNCTION void operator()(Team team, NoLocal& /*local*/) const {
    const auto plain = static_cast<Real>(this->chi_factor);
    const auto curved = static_cast<Real>(this->factor);
    const Complex<Real> uniform{static_cast<Real>(this->mean), 0};
    this->for_each_gain(team, [&](const Wave<Real>& wave, Real gain) {
      const Real squared = wave.squared();
      this->set(0, wave,
                squared > 0 ? this->get(0, wave) * (gain * (plain + curved * squared)) : uniform);
    });
  }
};

// Turns a vector v into factor × its transverse part / K², and gives chi_factor × div v / K⁴ as a
// fourth field.
template <class Real, int N, int Across>
struct SplitVector : OverModes<Real, N, Across> {
  WEFT_FUNCTION void operator()(Team team, NoLocal& /*local*/) const {
    this->for_each_wave(team, [&](const Wave<Real>& wave) {
      const Real inverse = wave.inverse();
      const Array<Complex<Real>, 3> v{this->get(0, wave), this->get(1, wave), this->get(2, wave)};
      const Complex<Real> potential =
          (wave.backward[0] * v[0] + wave.backward[1] * v[1] + wave.backward[2] * v[2]) * inverse;
      const Real scale = static_cast<Real>(this->factor) * inverse;
      WEFT_UNROLL
      for (int axis = 0; axis < 3; ++axis)
        this->set(axis, wave, (v[axis] + wave.forward(axis) * potential) * scale);
      this->set(3, wave, potential * (static_cast<Real>(this->chi_factor) * inverse));
    });
  }
};

// Turns Sij into factor × (2 Pil Pjm - Pij Plm) Slm / K², with Pij = δij - KᵢKⱼ / K².
template <class Real, int N, int Across>
struct TransverseTraceless : OverModes<Real, N, Across> {
  WEFT_FUNCTION void operator()(Team team, NoLocal& /*local*/) const {
    this->for_each_wave(team, [&](const Wave<Real>& wave) {
      const Real inverse = wave.inverse();
      Array<Complex<Real>, 3> v{};  // div S / K²
      Complex<Real> trace{};
      Complex<Real> twice{};  // div div S / K²
      WEFT_UNROLL
      for (int i = 0; i < 3; ++i) {
        WEFT_UNROLL
        for (int j = 0; j < 3; ++j) {
          const Complex<Real> difference = i == j ? wave.forward(j) : wave.backward[j];
          v[i] = v[i] + difference * this->get(component_of(i, j), wave) * inverse;
        }
        trace = trace + this->get(component_of(i, i), wave);
        twice = twice + wave.backward[i] * v[i];
      }
      WEFT_UNROLL
      for (int i = 0; i < 3; ++i) {
        WEFT_UNROLL
        for (int j = i; j < 3; ++j) {
          const Complex<Real> along_i = i == j ? wave.backward[i] : wave.forward(i);
          const Complex<Real> along_j = i == j ? wave.backward[j] : wave.forward(j);
          Complex<Real> value =
              (this->get(component_of(i, j), wave) + along_i * v[j] + along_j * v[i]) * Real{2} +
              along_i * wave.forward(j) * (twice - trace) * inverse;
          if (i == j) value = value - trace - twice;
          this->set(component_of(i, j), wave, value * (static_cast<Real>(this->factor) * inverse));
        }
      }
    });
  }
};

}  // namespace weft::kernel
