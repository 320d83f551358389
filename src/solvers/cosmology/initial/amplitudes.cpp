#include "solvers/cosmology/initial/amplitudes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "input/paths.hpp"
#include "solvers/cosmology/initial/transfers.hpp"
#include "solvers/cosmology/settings/values.hpp"

namespace weft::cosmology {
namespace {

using input::Value;
using std::numbers::pi;

ClassTable read_table(const Value& key, const Settings& settings, const Domain& domain) {
  input::require_file(key.path(), key.place(), "remove the key for weft's own");
  ClassTable table = read_class_table(key.path());
  if (!table.names.empty() && table.names.front() == "k (1/Mpc)") {
    key.refuse("the table has its wavenumbers in 1/Mpc", "give them in h/Mpc, as CLASS does");
  }
  const std::vector<double>& k = table.columns.front();
  const double least = 2 * pi / settings.model.boxsize;
  const double most = domain.largest_wavenumber() / settings.model.boxsize;
  if (k.front() > least || k.back() < most) {
    key.refuse(fmt::format("{} covers k from {:.4g} to {:.4g} h/Mpc, but the grid's wavenumbers "
                           "run from {:.4g} to {:.4g}",
                           key.path().string(), k.front(), k.back(), least, most),
               k.back() < most ? "raise CLASS's P_k_max_h/Mpc, or lower Ngrid"
                               : "have CLASS start at a smaller k, or lower boxsize");
  }
  return table;
}

void check_power_spectrum(const Value& key, const ClassTable& table) {
  if (table.find("d_cdm") != nullptr) {
    key.refuse("this table holds transfer functions", "give it as 'Tk file'");
  }
  if (const double z = table.redshift.value_or(0); !(z > -0.9 && z < 1e6)) {
    key.refuse(fmt::format("its header names the redshift {}", z), "mend that line");
  }
  for (std::size_t row = 0; row < table.columns[0].size(); ++row) {
    if (table.columns[1][row] >= 0) continue;
    key.refuse(fmt::format("the power at k = {} is negative", table.columns[0][row]),
               "give k in h/Mpc and P(k) in (Mpc/h)³");
  }
}

// The contrast's standard deviation, from the power spectrum at these wavenumbers.
double deviation_in_spheres(const std::vector<double>& k, const std::vector<double>& power,
                            double radius) {
  const auto integrand = [&](std::size_t i) {
    const double x = k[i] * radius;
    const double window = 3 * (std::sin(x) - x * std::cos(x)) / (x * x * x);
    return std::pow(k[i], 3) * power[i] * window * window / (2 * pi * pi);
  };
  double variance = 0;
  for (std::size_t i = 1; i < k.size(); ++i)
    variance += (integrand(i - 1) + integrand(i)) / 2 * std::log(k[i] / k[i - 1]);
  return std::sqrt(variance);
}

// A table that names no redshift is taken to be of the initial one, unless it is plainly today's.
void refuse_late_spectrum(const Value& key, const ClassTable& table, const Settings& settings) {
  constexpr double most_sigma8 = 4;
  const double sigma8 =
      deviation_in_spheres(table.columns[0], table.columns[1], 8) * (1 + settings.initial_redshift);
  if (table.redshift || sigma8 < most_sigma8) return;
  key.refuse(
      fmt::format(
          "if this were the spectrum at the initial redshift, σ8 would grow to about {:.0f}",
          sigma8),
      "name its redshift in a first line, such as '# at redshift z=0', and it will be scaled");
}

// Per unit of noise, for the table's wavenumbers in boxes.
Spline amplitude_in(const ClassTable& table, double box, double gauge_term = 0) {
  std::vector<double> k;
  std::vector<double> count;
  for (std::size_t row = 0; row < table.columns[0].size(); ++row) {
    k.push_back(table.columns[0][row] * box);
    count.push_back((1 + gauge_term / (k.back() * k.back())) *
                    std::sqrt(table.columns[1][row] / (2 * box * box * box)));
  }
  return {k, count};
}

// The table is of matter in the synchronous gauge, and all species follow it.
Amplitudes from_power_spectrum(const ClassTable& table, const Settings& settings,
                               std::size_t species) {
  const double hubble = Background(settings.model).hubble(1 / (1 + settings.initial_redshift));
  const Spline count = amplitude_in(table, settings.model.boxsize,
                                    settings.method.relativistic ? 7.5 * hubble * hubble : 0);
  return {.species = {species, Disturbance{count}}, .cold_count = count};
}

// The primordial amplitude that linear theory takes to the table's spectrum, at its redshift.
Spline primordial_behind(const ClassTable& table, const Settings& settings) {
  const double box = settings.model.boxsize;
  const Spline amplitude = amplitude_in(table, box);
  const double a = 1 / (1 + table.redshift.value_or(settings.initial_redshift));
  const LinearTheory theory(settings, a, a);
  return {theory.wavenumbers(), theory.at(a, [&](const LinearState& state, double k) {
            return -amplitude(std::clamp(k, table.columns[0].front() * box,
                                         table.columns[0].back() * box)) /
                   state.comoving;
          })};
}

Amplitudes from_transfers(const Transfers& transfers,
                          const std::function<double(double)>& primordial, const Settings& settings,
                          const std::vector<SpeciesPlan>& species, const std::string& treatment) {
  const Model& model = settings.model;
  // The sign is gevolution's, so that a seed gives its universe.
  const auto spline_of = [&](const auto& transfer) {
    std::vector<double> values;
    values.reserve(transfers.k.size());
    for (const double k : transfers.k) values.push_back(-primordial(k) * transfer(values.size()));
    return Spline(transfers.k, values);
  };
  const double a = 1 / (1 + settings.initial_redshift);
  const auto motion_of = [&](const Perturbation& main, double share_of_baryons = 0) {
    const auto mixed = [&](auto part, std::size_t i) {
      if (share_of_baryons == 0) return (main.*part)[i];
      return std::lerp((main.*part)[i], (transfers.baryons.*part)[i], share_of_baryons);
    };
    return Disturbance{
        spline_of([&](std::size_t i) { return mixed(&Perturbation::count, i); }),
        spline_of([&](std::size_t i) { return a * mixed(&Perturbation::divergence, i); })};
  };

  Amplitudes amplitudes{.phi = spline_of([&](std::size_t i) {
                          return std::pow(transfers.k[i], 2) * transfers.phi[i];
                        })};
  double share = model.omega_baryons / (model.omega_cdm + model.omega_baryons);
  amplitudes.cold_count = motion_of(transfers.cdm, treatment == "ignore" ? 0 : share).count;
  if (treatment == "hybrid") {
    amplitudes.eighths = motion_of(transfers.cdm, std::min(8 * share, 1.));
    share = std::max((8 * share - 1) / 7, 0.);
  } else if (treatment != "blend") {
    share = 0;
  }
  for (const SpeciesPlan& plan : species) {
    std::optional<Disturbance>& motion = amplitudes.species.emplace_back();
    if (plan.total == 0) continue;
    motion = plan.neutrino ? motion_of(transfers.neutrinos[*plan.neutrino])
                           : motion_of(transfers.cdm, plan.name == "b" ? 1 : share);
  }
  return amplitudes;
}

Amplitudes from_theory(const std::function<double(double)>& primordial, const Settings& settings,
                       const LinearTheory& theory, const std::vector<SpeciesPlan>& species,
                       const std::string& treatment) {
  Amplitudes amplitudes = from_transfers(computed_transfers(theory, settings), primordial, settings,
                                         species, treatment);
  amplitudes.source = "linear theory";
  amplitudes.follows_theory = true;
  return amplitudes;
}

Amplitudes without_table(const Value& start, const Settings& settings, const LinearTheory& theory,
                         const std::vector<SpeciesPlan>& species, const std::string& treatment) {
  if (recombines(settings.model) && settings.initial_redshift <= decoupled_redshift)
    return from_theory(settings.primordial, settings, theory, species, treatment);
  // The formula's growing mode needs smooth radiation, which there is only well inside the horizon.
  const double hubble = Background(settings.model).hubble(1 / (1 + settings.initial_redshift));
  if (recombines(settings.model) && settings.method.relativistic && 10 * hubble > 2 * pi) {
    start.refuse("so early, photons drag the baryons, and the box reaches the horizon",
                 fmt::format("start at redshift {} or later", decoupled_redshift));
  }
  Amplitudes amplitudes =
      from_transfers(fitted_transfers(settings), settings.primordial, settings, species, treatment);
  amplitudes.source = "Eisenstein & Hu's fitting formula";
  return amplitudes;
}

Amplitudes with_spectrum(const Value& key, bool is_legacy, const ClassTable& file,
                         const Settings& settings, const LinearTheory& theory,
                         const std::vector<SpeciesPlan>& species) {
  check_power_spectrum(key, file);
  refuse_late_spectrum(key, file, settings);
  const bool is_early = settings.initial_redshift > decoupled_redshift;
  if (is_early) require_redshift(key, file.redshift, settings.initial_redshift);
  // A table without CLASS's header may be of any universe, so it starts as in gevolution if it can.
  const bool is_as_given =
      (is_legacy || !file.redshift) && is_same_redshift(file.redshift, settings.initial_redshift);
  const bool has_others =
      !settings.model.neutrinos.empty() || settings.method.linear.radiation.value_or(false);
  const bool is_plain = is_early || (is_as_given && !has_others);
  Amplitudes amplitudes =
      is_plain ? from_power_spectrum(file, settings, species.size())
               : from_theory(primordial_behind(file, settings), settings, theory, species, "blend");
  amplitudes.source = "the power spectrum " + key.path().string();
  if (!is_same_redshift(file.redshift, settings.initial_redshift))
    amplitudes.source += fmt::format(", scaled from z = {:g}", file.redshift.value_or(0));
  return amplitudes;
}

std::vector<double> starting_from(const auto& cold_count, const LinearTheory& theory) {
  return theory.at(theory.scale_factors().front(), [&](const LinearState& state, double k) {
    return cold_count(k) / state.cold_count;
  });
}

// With both photons and baryons, the fitting formula is only a stand-in for the theory.
std::vector<double> own_amplitudes(const Settings& settings, const LinearTheory& theory) {
  if (recombines(settings.model)) {
    return theory.at(1, [&](const LinearState&, double k) { return settings.primordial(k); });
  }
  const Transfers fitted = fitted_transfers(settings);
  const Spline count(fitted.k, fitted.cdm.count);
  return starting_from([&](double k) { return settings.primordial(k) * count(k); }, theory);
}

}  // namespace

Domain domain_of(const Value& table, const Settings& settings) {
  return {.side = settings.side, .is_sphere = table["k-domain"].string() == "sphere"};
}

Amplitudes read_amplitudes(const Value& table, const Settings& settings, const LinearTheory& theory,
                           const std::vector<SpeciesPlan>& species) {
  const Value baryons = table["baryon treatment"];
  const std::string treatment = baryons ? baryons.string() : "blend";
  const Value key = key_or_synonym(table, "Tk file");
  if (!key) return without_table(table["initial redshift"], settings, theory, species, treatment);

  const ClassTable file = read_table(key, settings, domain_of(table, settings));
  if (key.name() == "mPk file") {
    if (treatment == "sample" || treatment == "hybrid") {
      baryons.refuse("one power spectrum cannot tell baryons from cold dark matter",
                     "choose 'ignore', or give a 'Tk file'");
    }
    return with_spectrum(key, table["legacy modes"].boolean(), file, settings, theory, species);
  }
  // Its species differ in ways that no growth factor follows.
  require_redshift(key, file.redshift, settings.initial_redshift);
  Needed needed{.baryons = treatment != "ignore" && settings.model.omega_baryons > 0};
  for (const SpeciesPlan& plan : species) {
    if (plan.neutrino) needed.neutrinos.push_back(plan.total > 0);
  }
  Amplitudes amplitudes = from_transfers(transfers_in(file, key, needed, settings, theory),
                                         settings.primordial, settings, species, treatment);
  amplitudes.source = fmt::format("{}, in the {} gauge", key.path().string(),
                                  is_synchronous(file) ? "synchronous" : "Newtonian");
  return amplitudes;
}

std::vector<double> linear_amplitudes(const input::Value& table, const Universe& universe) {
  const Settings& settings = universe.settings;
  if (!key_or_synonym(table, "Tk file")) return own_amplitudes(settings, universe.theory);
  const Amplitudes start =
      read_amplitudes(table, settings, universe.theory, plan_species(table, settings));
  return starting_from(*start.cold_count, universe.theory);
}

double sigma8_of(Settings settings) {
  // A box whose wavenumbers run from 0.002 to 5 h/Mpc.
  const double box = 1000 * std::numbers::pi;
  settings.primordial.pivot *= box / settings.model.boxsize;
  settings.model.boxsize = box;
  settings.side = 3000;
  const double start = std::min(1 / (1 + settings.initial_redshift), 1.);
  settings.initial_redshift = 1 / start - 1;
  const LinearTheory theory(settings, start, 1);
  const std::vector<double> amplitudes = own_amplitudes(settings, theory);
  std::vector<double> power =
      theory.at(1, [](const LinearState& state, double) { return state.comoving; });
  for (std::size_t i = 0; i < power.size(); ++i)
    power[i] = 2 * std::pow(amplitudes[i] * power[i], 2);
  return deviation_in_spheres(theory.wavenumbers(), power, 8 / box);
}

}  // namespace weft::cosmology
