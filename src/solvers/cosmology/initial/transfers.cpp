#include "solvers/cosmology/initial/transfers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <valarray>

namespace weft::cosmology {
namespace {

using Column = std::valarray<double>;

std::vector<double> to_vector(const Column& column) { return {begin(column), end(column)}; }

// Takes a table's columns in units of the box.
class Columns {
 public:
  Columns(const ClassTable& table, const input::Value& key, const Model& model)
      : table_(table), key_(key), model_(model) {}

  [[nodiscard]] Column k() const { return plain("k (h/Mpc)") * model_.boxsize; }
  // CLASS gives these per Mpc.
  [[nodiscard]] Column rate(const std::string& name) const {
    return plain(name) * (model_.boxsize / model_.h);
  }
  [[nodiscard]] Column plain(const std::string& name) const {
    const std::vector<double>* column = table_.find(name);
    if (column == nullptr) {
      key_.refuse(fmt::format("the header of {} names no column '{}'", key_.path().string(), name),
                  "have CLASS write it with " + setting_for(name));
    }
    return {column->data(), column->size()};
  }

 private:
  static std::string setting_for(const std::string& name) {
    if (name.find("ncdm") != std::string::npos) return "these neutrinos, and output = dTk, vTk";
    if (name.starts_with("eta") || name.starts_with("h_")) {
      return "extra metric transfer functions = yes, or with gauge = Newtonian";
    }
    return "output = dTk, vTk, format = class and headers = yes";
  }

  const ClassTable& table_;
  const input::Value& key_;
  const Model& model_;
};

// What turns a table's δ and θ into the run's.
struct Gauge {
  Column phi;
  Column density;  // For matter without pressure.
  Column divergence;
};

// d ln f / d ln a.
double slope(const auto& function, double a) {
  return 100 * (function(1.005 * a) - function(0.995 * a)) / function(a);
}

// ℋ - dℋ / d ln a + K / ℋ, which is 4πG a² (ρ + p) / ℋ.
double hubble_deficit(const Background& background, double a) {
  return background.hubble(a) * (1 - slope([&](double at) { return background.hubble(at); }, a)) +
         background.curvature() / background.hubble(a);
}

Gauge from_synchronous(const Columns& table, const Background& background, double a,
                       bool relativistic) {
  const Column eta_rate = table.rate("eta_prime");
  const Column h_rate = table.rate("h_prime");
  const Column phi = table.plain("phi");
  if (relativistic) return {phi, 3. * (phi - table.plain("eta")), h_rate / 2. + 3. * eta_rate};
  return {phi, 3. * eta_rate / hubble_deficit(background, a), h_rate / 2.};
}

// φ follows from the constraints with the run's own background, as in gevolution 1.2.
Gauge from_newtonian(const Columns& table, const Background& background, double a,
                     bool relativistic) {
  const double hubble = background.hubble(a);
  const double constant = 2 * background.four_pi_g() / 3 * background.omega_lambda() * a * a;
  const Column k2 = table.k() * table.k();
  const Column flow = 3 * hubble * table.rate("t_tot") / k2;
  const Column source =
      1.5 * (hubble * hubble + background.curvature() - constant) * table.plain("d_tot") +
      hubble * hubble_deficit(background, a) * flow;
  const Column zero(k2.size());
  return {-source / (k2 - 3 * background.curvature()), relativistic ? zero : flow, zero};
}

// Beyond the theory's wavenumbers, nothing is drawn.
Column frame_flow(const LinearTheory& theory, double a, Column k) {
  const std::vector<double>& known = theory.wavenumbers();
  const Spline flow(
      known, theory.at(a, [](const LinearState& state, double) { return state.frame_flow; }));
  for (double& value : k) value = flow(std::clamp(value, known.front(), known.back()));
  return k;
}

}  // namespace

// That gauge moves with the cold dark matter.
bool is_synchronous(const ClassTable& table) { return table.find("t_cdm") == nullptr; }

Transfers transfers_in(const ClassTable& table, const input::Value& key, const Needed& needed,
                       const Settings& settings, const LinearTheory& theory) {
  const Background background(settings.model);
  const double a = 1 / (1 + settings.initial_redshift);
  const bool relativistic = settings.method.relativistic;
  const Columns columns(table, key, settings.model);
  const Column k = columns.k();
  std::ignore = columns.rate("t_tot");  // Without any velocities, the gauge cannot be told.
  const bool synchronous = is_synchronous(table);
  const auto gauge_for = synchronous ? from_synchronous : from_newtonian;
  Gauge gauge = gauge_for(columns, background, a, relativistic);
  if (!relativistic && settings.method.linear.radiation.value_or(false)) {
    // The force of radiation then holds the frame's acceleration, so the start must hold its flow.
    gauge.divergence =
        gauge_for(columns, background, a, true).divergence - frame_flow(theory, a, k);
  }

  const auto perturbation = [&](const std::string& name, double enthalpy) {
    Column count = columns.plain("d_" + name) + enthalpy * gauge.density;
    if (relativistic) count -= 3. * gauge.phi;
    Column divergence = gauge.divergence;
    if (name != "cdm" || !synchronous) divergence += columns.rate("t_" + name);
    return Perturbation{to_vector(count), to_vector(divergence)};
  };
  Transfers transfers{
      .k = to_vector(k), .phi = to_vector(gauge.phi), .cdm = perturbation("cdm", 1)};
  if (needed.baryons) transfers.baryons = perturbation("b", 1);
  transfers.neutrinos.resize(needed.neutrinos.size());
  for (std::size_t i = 0; i < needed.neutrinos.size(); ++i) {
    if (!needed.neutrinos[i]) continue;
    const auto density = [&](double at) {
      return background.density_of(settings.model.neutrinos[i], at);
    };
    transfers.neutrinos[i] = perturbation(fmt::format("ncdm[{}]", i), 1 - slope(density, a) / 3);
  }
  return transfers;
}

Transfers computed_transfers(const LinearTheory& theory, const Settings& settings) {
  const double a = 1 / (1 + settings.initial_redshift);
  const auto column = [&](const auto& of) {
    return theory.at(a, [&](const LinearState& state, double) { return of(state); });
  };
  const auto perturbation = [&](const auto& of) {
    return Perturbation{column([&](const LinearState& state) { return of(state).count; }),
                        column([&](const LinearState& state) { return of(state).divergence; })};
  };
  Transfers transfers{.k = theory.wavenumbers(),
                      .phi = column(std::mem_fn(&LinearState::phi)),
                      .cdm = perturbation(std::mem_fn(&LinearState::cdm)),
                      .baryons = perturbation(std::mem_fn(&LinearState::baryons))};
  const Background background(settings.model);
  for (std::size_t i = first_neutrino_part; const Neutrino& neutrino : settings.model.neutrinos) {
    // Their thermal momenta are the same everywhere, so their number carries the energy.
    const double density = background.density_of(neutrino, a);
    transfers.neutrinos.push_back(perturbation([&](const LinearState& state) {
      const double volume = settings.method.relativistic ? -3 * state.phi : 0;
      return LinearState::Dust{state.parts[i].energy / density + volume, state.parts[i].divergence};
    }));
    ++i;
  }
  return transfers;
}

}  // namespace weft::cosmology
