// The N-body gauge is that of Fidler et al. (2015, 2017).
#include "solvers/cosmology/linear/theory.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace weft::cosmology {
namespace {

// In logarithms. The second resolves the baryons' wiggles.
constexpr double time_spacing = 0.05;
constexpr double wavenumber_spacing = 1. / 32;

struct Instant {
  Instant(const Background& background, double scale_factor)
      : a(scale_factor),
        hubble(background.hubble(a)),
        coupling(background.four_pi_g() / a),
        matter(background.matter(a)) {}

  double a;
  double hubble;
  double coupling;
  double matter;
};

// The mean flow of dust and of some parts. Dark energy, whose enthalpy may cancel theirs, is left
// out.
struct Frame {
  Frame(const Mode& mode, const Model& model, bool has_radiation)
      : enthalpy(model.omega_cdm + model.omega_baryons),
        divergence(model.omega_cdm * mode.cdm.divergence +
                   model.omega_baryons * mode.baryons.divergence) {
    for (std::size_t i = 0; i < mode.parts.size(); ++i) {
      if (i == fluid_part || (i == radiation_part && !has_radiation)) continue;
      enthalpy += mode.parts[i].enthalpy;
      divergence += mode.parts[i].momentum;
    }
    divergence /= enthalpy;
  }

  double enthalpy;
  double divergence;
};

// What each part adds to a ζ', where ζ is the curvature in the frame that moves with them all.
std::vector<double> curvature_rates(const Mode& mode, double k, const Instant& now,
                                    const Model& model) {
  const Frame frame(mode, model, true);
  std::vector<double> rates;
  for (const Moments& part : mode.parts) {
    const double pressure =
        part.pressure + 3 * now.hubble * part.stiffness * frame.divergence / (k * k);
    rates.push_back(now.a * now.hubble * (pressure - part.shear) / frame.enthalpy);
  }
  const Moments& fluid = mode.parts[fluid_part];
  rates[fluid_part] =
      now.a * now.coupling * (fluid.momentum - fluid.enthalpy * frame.divergence) / (k * k);
  return rates;
}

// All but the N-body gauge's corrections to the motion.
LinearState state_of(const Mode& mode, double k, const Instant& now, const Background& background,
                     bool relativistic) {
  const Model& model = background.model();
  const double per_flow = 3 * now.hubble / (k * k);
  const double slicing = relativistic ? 0 : per_flow * Frame(mode, model, true).divergence;
  const double volume = relativistic ? -3 * mode.phi : 0;
  const auto dust = [&](const Mode::Dust& of) {
    return LinearState::Dust{of.contrast + slicing + volume, of.divergence};
  };
  LinearState state{.phi = mode.phi, .cdm = dust(mode.cdm), .baryons = dust(mode.baryons)};
  double mass = model.omega_cdm + model.omega_baryons;
  state.rest_mass = model.omega_cdm * state.cdm.count + model.omega_baryons * state.baryons.count;
  state.cold_count = state.rest_mass / mass;
  state.energy = state.rest_mass - mass * volume;

  for (const Moments& part : mode.parts) {
    state.parts.push_back({.energy = part.energy + part.enthalpy * slicing,
                           .divergence = part.enthalpy == 0 ? 0 : part.momentum / part.enthalpy,
                           .slip = 3 * now.coupling * part.shear / (k * k)});
  }
  if (const Moments& fluid = mode.parts[fluid_part]; !relativistic)
    state.parts[fluid_part].energy = fluid.energy + per_flow * fluid.momentum;
  for (std::size_t i = first_neutrino_part; const Neutrino& neutrino : model.neutrinos) {
    const double omega = background.omega_of(neutrino);
    state.parts[i].rest_mass = mode.parts[i].rest_mass + omega * (slicing + volume);
    state.rest_mass += state.parts[i].rest_mass;
    state.energy += state.parts[i++].energy;
    mass += omega;
  }
  const Frame matter(mode, model, false);
  state.comoving =
      (state.energy + matter.enthalpy * (per_flow * matter.divergence - slicing)) / now.matter;
  state.rest_mass /= mass;
  state.energy = relativistic ? state.energy / now.matter : state.rest_mass;
  return state;
}

}  // namespace

LinearTheory::LinearTheory(const Settings& settings, double first, double last)
    : background_(settings.model), relativistic_(settings.method.relativistic) {
  constexpr int margin = 4;
  const double span = std::log(std::numbers::sqrt3 / 2 * settings.side) / wavenumber_spacing;
  for (int i = -margin; i < span + margin; ++i)
    wavenumbers_.push_back(2 * std::numbers::pi * std::exp(i * wavenumber_spacing));
  while (scale_factors_.size() < 2 || scale_factors_.back() < last)
    scale_factors_.push_back(first *
                             std::exp(time_spacing * static_cast<double>(scale_factors_.size())));
}

void LinearTheory::solve() const {
  // One more at each end, for central differences.
  std::vector<double> times{scale_factors_.front() / std::exp(time_spacing)};
  times.insert(times.end(), scale_factors_.begin(), scale_factors_.end());
  times.push_back(scale_factors_.front() *
                  std::exp(time_spacing * static_cast<double>(scale_factors_.size())));
  std::vector<Instant> instants;
  instants.reserve(times.size());
  for (const double a : times) instants.emplace_back(background_, a);

  const Boltzmann boltzmann(background_, times.back());
  for (const double k : wavenumbers_) {
    const std::vector<Mode> modes = boltzmann.follow(k, times);
    const auto rates = [&](std::size_t i) {
      return curvature_rates(modes[i], k, instants[i], background_.model());
    };
    std::vector<LinearState>& history = states_.emplace_back();
    for (std::size_t i = 1; i + 1 < times.size(); ++i) {
      const Instant& now = instants[i];
      LinearState& state =
          history.emplace_back(state_of(modes[i], k, now, background_, relativistic_));
      if (relativistic_) continue;

      const std::vector<double> before = rates(i - 1), present = rates(i), after = rates(i + 1);
      double& flow = state.frame_flow;
      for (std::size_t j = 0; j < present.size(); ++j) {
        flow += 3 * present[j] / now.a;
        state.parts[j].slip +=
            3 * now.hubble * (after[j] - before[j]) / (2 * time_spacing * now.a * k * k);
        state.phi -= state.parts[j].slip;
      }
      state.cdm.divergence -= flow;
      state.baryons.divergence -= flow;
      for (LinearState::Part& part : state.parts) part.divergence -= flow;
    }
  }
}

std::vector<double> LinearTheory::at(double a, const Reading& reading) const {
  if (states_.empty()) solve();
  const auto last = static_cast<double>(scale_factors_.size() - 1);
  const double place = std::clamp(std::log(a / scale_factors_.front()) / time_spacing, 0., last);
  const double below = std::min(std::floor(place), last - 1);
  const auto index = static_cast<std::size_t>(below);
  std::vector<double> values;
  for (const std::vector<LinearState>& history : states_) {
    const double k = wavenumbers_[values.size()];
    values.push_back(
        std::lerp(reading(history[index], k), reading(history[index + 1], k), place - below));
  }
  return values;
}

}  // namespace weft::cosmology
