// Every term is implicit, in an L-stable scheme. So tight coupling needs no equations of its own,
// and deep inside the horizon long steps damp the oscillations that no longer matter, and leave
// each species in balance with the potential.
#include "solvers/cosmology/linear/boltzmann.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>

namespace weft::cosmology {
namespace {

constexpr double earliest_a = 1e-14;
constexpr int multipoles = 20;

// Gauss's rule for the slope of Fermi and Dirac's distribution: q / T, and the share in the number.
constexpr std::array<std::pair<double, double>, 6> neutrino_momenta{{{0.645642638, 0.0115487353},
                                                                     {2.00066322, 0.261886724},
                                                                     {4.07491012, 0.514679467},
                                                                     {7.09765722, 0.196035164},
                                                                     {11.4048437, 0.0156937943},
                                                                     {17.8123069, 0.000156115}}};

// Particles of one momentum, in all directions. Photons are the first.
struct Beam {
  std::size_t part = radiation_part;
  double weight = 0;  // Its enthalpy is this times its energy over a.
  double mass = 0;
  double momentum = 1;
};

std::vector<Beam> beams_of(const Background& background) {
  const Model& model = background.model();
  std::vector<Beam> beams{{.weight = 4 * model.omega_photons / 3},
                          {.weight = 4 * model.omega_massless / 3}};
  for (std::size_t part = first_neutrino_part; const Neutrino& neutrino : model.neutrinos) {
    // The multipoles are divided by the speed.
    const double thermal = std::max(background.thermal_momentum(neutrino), 1e-20);
    for (const auto& [momentum, share] : neutrino_momenta)
      beams.push_back({part, share * background.omega_of(neutrino), 1, momentum * thermal});
    ++part;
  }
  return beams;
}

// In an implicit step everything depends linearly on ψ and on φ', which are found last.
struct Affine {
  double constant = 0;
  double psi = 0;
  double rate = 0;

  Affine operator+(Affine b) const { return {constant + b.constant, psi + b.psi, rate + b.rate}; }
  Affine operator*(double b) const { return {constant * b, psi * b, rate * b}; }
  [[nodiscard]] double at(double known_psi, double known_rate) const {
    return constant + psi * known_psi + rate * known_rate;
  }
};

// One mode's unknowns. The beams' multipoles Θ follow the named ones.
using Unknowns = std::vector<double>;
enum Unknown : std::uint8_t {
  potential,
  cdm_contrast,
  cdm_flow,
  baryon_contrast,
  baryon_flow,
  fluid_contrast,
  fluid_flow,  // (1 + w) θ
  first_multipole
};

struct Moment {
  double a;
  double hubble;
  double opacity;
};

class ModeEquations {
 public:
  ModeEquations(const Background& background, double k)
      : background_(background),
        k_(k),
        beams_(beams_of(background)),
        lowest_(first_multipole + multipoles * beams_.size()),
        ratios_(lowest_.size()) {}

  // The growing mode while radiation dominates. What is amiss in another universe decays.
  [[nodiscard]] Unknowns start(const Moment& now) const {
    double radiation = 1e-300;
    for (const Beam& beam : beams_) radiation += beam.weight * beam.momentum;
    const double streaming = now.opacity > 0 ? 1 - beams_[0].weight / radiation : 1;
    const double psi = 1 / (1.5 + 0.4 * streaming);
    const double phi = (1 + 0.4 * streaming) * psi;
    const double phase = k_ / now.hubble;
    const double flow = k_ * phase * psi / 2;
    const double inertia = 1 + equation_of_state(now.a);
    Unknowns y{phi,  3 * (phi - 1),           flow,          3 * (phi - 1),
               flow, 3 * (phi - 1) * inertia, flow * inertia};
    y.resize(lowest_.size());
    for (std::size_t i = 0; i < beams_.size(); ++i) {
      double* theta = &y[first_multipole + i * multipoles];
      theta[0] = phi - 1;
      theta[1] = phase * psi / (6 * motion_of(beams_[i], now.a).speed);
      theta[2] = i == 0 && now.opacity > 0 ? 0 : phase * phase * psi / 30;
    }
    return y;
  }

  // Turns y into the solution of y_new = y + h y_new'.
  void solve(Unknowns& y, double h, const Moment& now) {
    const double friction = 1 + h * now.hubble;
    lowest_[cdm_flow] = Affine{y[cdm_flow], h * k_ * k_} * (1 / friction);
    Sums sums;
    eliminate_fluid(y, h, now, sums);
    // Photons and baryons drag each other.
    const double drag =
        now.opacity == 0 ? 0 : h * now.opacity * beams_[0].weight / (now.a * model_.omega_baryons);
    const Affine falling = Affine{y[baryon_flow], h * k_ * k_} * (1 / (friction + drag));
    eliminate_beam(y, 0, h, now, sums,
                   {h * now.opacity, friction / (friction + drag), falling * (1 / (3 * k_))});
    for (std::size_t i = 1; i < beams_.size(); ++i) eliminate_beam(y, i, h, now, sums, {});

    lowest_[baryon_flow] =
        falling + lowest_[first_multipole + 1] * (3 * k_ * drag / (friction + drag));
    lowest_[cdm_contrast] = Affine{y[cdm_contrast], 0, 3 * h} + lowest_[cdm_flow] * -h;
    lowest_[baryon_contrast] = Affine{y[baryon_contrast], 0, 3 * h} + lowest_[baryon_flow] * -h;
    lowest_[potential] = {y[potential], 0, h};

    // Einstein's equations say that these two vanish.
    const double coupling = background_.four_pi_g() / now.a;
    const Affine energy = lowest_[potential] * (k_ * k_ - 3 * background_.curvature()) +
                          Affine{0, now.hubble, 1} * (3 * now.hubble) +
                          (sums.energy + lowest_[cdm_contrast] * model_.omega_cdm +
                           lowest_[baryon_contrast] * model_.omega_baryons) *
                              coupling;
    const Affine slip =
        lowest_[potential] + Affine{0, -1} + sums.shear * (-3 * coupling / (k_ * k_));
    const double determinant = energy.psi * slip.rate - energy.rate * slip.psi;
    substitute(y, (energy.rate * slip.constant - energy.constant * slip.rate) / determinant,
               (energy.constant * slip.psi - energy.psi * slip.constant) / determinant);
  }

  [[nodiscard]] Mode mode(const Unknowns& y, const Moment& now) const {
    Mode mode{.phi = y[potential],
              .cdm = {y[cdm_contrast], y[cdm_flow]},
              .baryons = {y[baryon_contrast], y[baryon_flow]},
              .parts = std::vector<Moments>(first_neutrino_part + model_.neutrinos.size())};
    const double fluid = background_.fluid(now.a);
    mode.parts[fluid_part] = {.enthalpy = fluid * (1 + equation_of_state(now.a)),
                              .energy = fluid * y[fluid_contrast],
                              .momentum = fluid * y[fluid_flow]};
    for (std::size_t i = 0; i < beams_.size(); ++i) {
      const double* theta = &y[first_multipole + i * multipoles];
      const auto [speed, enthalpy] = motion_of(beams_[i], now.a);
      Moments& part = mode.parts[beams_[i].part];
      part.enthalpy += enthalpy;
      part.stiffness += enthalpy * speed * speed / 3;
      part.energy += 3 * enthalpy * theta[0];
      part.rest_mass += 3 * beams_[i].weight * beams_[i].mass * theta[0];
      part.momentum += 3 * enthalpy * speed * k_ * theta[1];
      part.pressure += enthalpy * speed * speed * theta[0];
      part.shear += 2 * enthalpy * speed * speed * theta[2];
    }
    return mode;
  }

 private:
  struct Sums {
    Affine energy;
    Affine shear;
  };
  struct BeamMotion {
    double speed;
    double enthalpy;
  };
  // Collisions in a step. The baryons' Θ₁ is `target` + (1 - `lag`) times the photons'.
  struct Scattering {
    double collisions = 0;
    double lag = 0;
    Affine target;
  };

  [[nodiscard]] double equation_of_state(double a) const { return model_.w0 + model_.wa * (1 - a); }

  static BeamMotion motion_of(const Beam& beam, double a) {
    const double energy = std::sqrt(beam.momentum * beam.momentum + beam.mass * a * a);
    return {beam.momentum / energy, beam.weight * energy / a};
  }

  // Θₗ' = kv [l Θₗ₋₁ - (l + 1) Θₗ₊₁] / (2l + 1), and Θ₀ gains φ', and Θ₁ gains kψ / 3v. From the
  // top down, each becomes a ratio times the one below plus what is left in y.
  void eliminate_beam(Unknowns& y, std::size_t beam, double h, const Moment& now, Sums& sums,
                      const Scattering& scattering) {
    const std::size_t first = first_multipole + beam * multipoles;
    double* theta = &y[first];
    double* ratio = &ratios_[first];
    const auto [speed, enthalpy] = motion_of(beams_[beam], now.a);
    const double phase = h * k_ * speed;

    // The last is differenced upwind, so that nothing comes back.
    constexpr int last = multipoles - 1;
    ratio[last] = phase / (1 + phase + scattering.collisions);
    theta[last] /= 1 + phase + scattering.collisions;
    for (int l = last - 1; l > 1; --l) {
      const double up = phase * ((l + 1.) / (2 * l + 1));
      // Polarisation gives back a quarter of the quadrupole.
      const double inverse =
          1 / (1 + (l == 2 ? 0.75 : 1) * scattering.collisions + up * ratio[l + 1]);
      ratio[l] = (phase - up) * inverse;
      theta[l] = (theta[l] - up * theta[l + 1]) * inverse;
    }
    const double inverse =
        1 / (1 + scattering.collisions * scattering.lag + 2 * phase / 3 * ratio[2]);
    const double coupled = phase / 3 * inverse;
    const Affine pushed = (Affine{theta[1] - 2 * phase / 3 * theta[2], h * k_ / (3 * speed)} +
                           scattering.target * scattering.collisions) *
                          inverse;
    Affine* lowest = &lowest_[first];
    lowest[0] = (Affine{theta[0], 0, h} + pushed * -phase) * (1 / (1 + phase * coupled));
    lowest[1] = pushed + lowest[0] * coupled;
    sums.energy = sums.energy + lowest[0] * (3 * enthalpy);
    sums.shear =
        sums.shear + (Affine{theta[2]} + lowest[1] * ratio[2]) * (2 * enthalpy * speed * speed);
  }

  void eliminate_fluid(const Unknowns& y, double h, const Moment& now, Sums& sums) {
    if (model_.omega_fluid == 0) return;
    const double w = equation_of_state(now.a);
    // The adiabatic speed of sound is infinite where w crosses -1. Near there, the pressure that it
    // brings is taken in the cold matter's frame, where it stays finite.
    const double drift = model_.wa * now.a / 3;
    const double rounded = (1 + w) / ((1 + w) * (1 + w) + 0.01);
    const double adiabatic = w + drift * rounded;
    const Affine push = lowest_[cdm_flow] * (-3 * h * now.hubble * drift * (1 - (1 + w) * rounded));
    const double sound = model_.fluid_sound;
    const double frame = 3 * now.hubble * (sound - adiabatic);
    const double damping = 1 + h * (now.hubble * (1 - 3 * w) - frame);
    const double dilution = 1 + 3 * h * now.hubble * (sound - w);
    const double outflow = h * (1 + 3 * now.hubble * frame / (k_ * k_));
    const double pressure = h * sound * k_ * k_;
    const Affine contrast =
        Affine{y[fluid_contrast], 0, 3 * h * (1 + w)} + push * (-3 * now.hubble / (k_ * k_));
    const Affine flow = Affine{y[fluid_flow], h * (1 + w) * k_ * k_} + push;
    const double inverse = 1 / (dilution * damping + outflow * pressure);
    lowest_[fluid_contrast] = (contrast * damping + flow * -outflow) * inverse;
    lowest_[fluid_flow] = (flow * dilution + contrast * pressure) * inverse;
    sums.energy = lowest_[fluid_contrast] * background_.fluid(now.a);
  }

  void substitute(Unknowns& y, double psi, double rate) const {
    for (std::size_t i = 0; i < first_multipole; ++i) y[i] = lowest_[i].at(psi, rate);
    for (std::size_t first = first_multipole; first < y.size(); first += multipoles) {
      for (std::size_t i = first; i < first + 2; ++i) y[i] = lowest_[i].at(psi, rate);
      for (std::size_t i = first + 2; i < first + multipoles; ++i) y[i] += ratios_[i] * y[i - 1];
    }
  }

  const Background& background_;
  const Model& model_ = background_.model();
  double k_;
  std::vector<Beam> beams_;
  // Both are indexed like the unknowns.
  std::vector<Affine> lowest_;
  std::vector<double> ratios_;
};

Spline log_hubble_until(double last_a, const Background& background) {
  constexpr double spacing = 0.05;
  std::vector<double> times;
  std::vector<double> values;
  // The nodes go well beyond both ends, which a spline is poor at.
  for (int i = -20; earliest_a * std::exp((i - 20) * spacing) < last_a; ++i) {
    const double a = earliest_a * std::exp(i * spacing);
    if (i > 0 && !(background.hubble(a) > 0)) break;  // The universe has turned around.
    times.push_back(std::log(a));
    values.push_back(std::log(background.hubble(a)));
  }
  return {times, values};
}

}  // namespace

Boltzmann::Boltzmann(const Background& background, double last_a)
    : background_(background),
      opacity_(background),
      log_hubble_(log_hubble_until(last_a, background)) {}

double Boltzmann::hubble(double a) const { return std::exp(log_hubble_(std::log(a))); }

// In the logarithm of a. Sound is resolved until it has left its mark on the baryons.
double Boltzmann::longest_step(double k, double a) const {
  const double temperature = background_.temperature() / a;
  const bool is_coupled = temperature > 1800;
  const double phase = k / hubble(a);
  const bool oscillates =
      phase < 30 || (is_coupled && k / hubble(background_.temperature() / 3000) < 120);
  const double longest = is_coupled && temperature < 5000 ? 0.025 : 0.1;
  return oscillates ? std::min(longest, 0.6 / phase) : longest;
}

// By Alexander's (1977) diagonally implicit Runge-Kutta scheme of third order.
std::vector<Mode> Boltzmann::follow(double k, std::span<const double> scale_factors) const {
  constexpr double own = 0.435866521508459;
  constexpr double second_from_first = (1 - own) / 2 / own;
  constexpr double third_from_first = (-1.5 * own * own + 4 * own - 0.25) / own;
  constexpr double third_from_second = (1.5 * own * own - 5 * own + 1.25) / own;

  const auto moment = [&](double at) { return Moment{at, hubble(at), opacity_(at)}; };
  double a = std::min(1e-6, scale_factors.front());
  while (k > 0.01 * hubble(a) && a > 2 * earliest_a) a /= 2;
  ModeEquations equations(background_, k);
  Unknowns y = equations.start(moment(a));
  Unknowns first;
  Unknowns second;
  const auto advance = [&](double step) {
    const auto solve = [&](Unknowns& stage, double share) {
      const Moment now = moment(a * std::exp(share * step));
      equations.solve(stage, own * step / now.hubble, now);
    };
    solve(first = second = y, own);
    for (std::size_t i = 0; i < y.size(); ++i) {
      const double change = first[i] - y[i];
      second[i] += second_from_first * change;
      y[i] += third_from_first * change - third_from_second * second[i];
    }
    solve(second, (1 + own) / 2);
    for (std::size_t i = 0; i < y.size(); ++i) y[i] += third_from_second * second[i];
    solve(y, 1);
  };

  std::vector<Mode> modes;
  for (const double end : scale_factors) {
    while (a < end) {
      const double left = std::log(end / a);
      const double steps = std::ceil(left / longest_step(k, a));
      advance(left / steps);
      a = steps > 1 ? a * std::exp(left / steps) : end;
    }
    modes.push_back(equations.mode(y, moment(a)));
  }
  return modes;
}

}  // namespace weft::cosmology
