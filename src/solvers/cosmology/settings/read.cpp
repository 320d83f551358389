#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "formats/hdf5/checkpoint.hpp"
#include "solvers/cosmology/linear/theory.hpp"
#include "solvers/cosmology/settings.hpp"
#include "solvers/cosmology/settings/values.hpp"

namespace weft::cosmology {
namespace {

using input::Value;

// Of a key and those that say the same thing.
std::vector<Value> given_synonyms(const Value& table, const std::string& name) {
  const std::vector<std::vector<std::string>> groups{
      {"Omega_cdm", "omega_cdm", "Omega_m", "omega_m"},
      {"Omega_b", "omega_b"},
      {"Omega_fld", "omega_fld"},
      {"Omega_g", "omega_g", "T_cmb"},
      {"N_ur", "N_eff", "Omega_ur", "omega_ur"},
      {"A_s", "sigma8"},
      {"Tk file", "mPk file"}};
  std::vector<Value> given;
  for (const std::vector<std::string>& group : groups) {
    if (std::ranges::count(group, name) == 0) continue;
    for (const std::string& synonym : group) {
      if (table[synonym].is_given()) given.push_back(table[synonym]);
    }
  }
  return given;
}

std::vector<double> reals_or_none(const Value& list) {
  return list ? list.reals() : std::vector<double>{};
}

std::string string_or_empty(const Value& text) { return text ? text.string() : ""; }

bool has_table(const Value& table) {
  return table["Tk file"] || table["mPk file"] || table["particle file"];
}

// From a key Omega_... or omega_..., which is that times h².
double omega_in(const Value& key, double h, double otherwise) {
  return key ? key.real() / (key.name().starts_with("omega") ? h * h : 1) : otherwise;
}

std::vector<Neutrino> read_neutrinos(const Value& table) {
  const std::vector<double> masses = reals_or_none(table["m_ncdm"]);
  const std::vector<double> temperatures = reals_or_none(table["T_ncdm"]);
  const std::vector<double> degeneracies = reals_or_none(table["deg_ncdm"]);
  const std::size_t count = table["N_ncdm"] ? table["N_ncdm"].integer() : masses.size();
  if (count > masses.size()) {
    table["N_ncdm"].refuse(fmt::format("m_ncdm gives {} of {} masses", masses.size(), count),
                           "give m_ncdm a mass in eV for each species");
  }
  std::vector<Neutrino> neutrinos(count);
  for (std::size_t i = 0; i < count; ++i) {
    if (masses[i] == 0) table["m_ncdm"].refuse("a mass is zero", "count that species in N_ur");
    neutrinos[i].mass = masses[i];
    if (i < temperatures.size()) neutrinos[i].temperature = temperatures[i];
    if (i < degeneracies.size()) neutrinos[i].degeneracy = degeneracies[i];
  }
  return neutrinos;
}

void read_radiation(Model& model, const Value& table) {
  const Value photons = key_or_synonym(table, "Omega_g");
  model.omega_photons = photons.name() == "T_cmb" ? omega_of_photons(photons.real(), model.h)
                                                  : omega_in(photons, model.h, 0);
  const Value massless = key_or_synonym(table, "N_ur");
  const double per_species = 7. / 8 * std::pow(4. / 11, 4. / 3) * model.omega_photons;
  model.omega_massless = massless.name().starts_with('N') ? massless.real_or(3.046) * per_species
                                                          : omega_in(massless, model.h, 0);
  // Without photons, the fitting formula has three.
  const double count = massless.name().starts_with('N') ? massless.real_or(0) : 0;
  if (count > 0 && std::abs(count - 3) > 0.1 && model.omega_photons == 0 && !has_table(table)) {
    massless.refuse("neutrinos are counted against the photons, and there are none",
                    "add T_cmb = 2.7255");
  }
  const bool draws_momenta = starts_from_seed(table) && !model.neutrinos.empty();
  if (draws_momenta && model.omega_photons == 0) {
    table["m_ncdm"].refuse("neutrinos take their temperature from the photons, and there are none",
                           "add T_cmb = 2.7255");
  }
}

void read_dark_energy(Model& model, const Value& table) {
  const Value fluid = key_or_synonym(table, "Omega_fld");
  const double w0 = table["w0_fld"].real();
  const double wa = table["wa_fld"].real();
  if (w0 == -1 && wa == 0) return;
  if (omega_in(fluid, model.h, 0) == 0 && (!fluid || !has_table(table))) {
    table[w0 == -1 ? "wa_fld" : "w0_fld"].refuse(
        "there is no dark energy for this to describe",
        "add Omega_fld; a cosmological constant makes up what is left of 1");
  }
  model.omega_fluid = omega_in(fluid, model.h, 0);
  model.w0 = w0;
  model.wa = wa;
  model.fluid_sound = table["cs2_fld"].real_or(model.fluid_sound);
}

Model read_model(const Value& table) {
  Model model{.boxsize = table["boxsize"].real(), .h = table["h"].real()};
  const Value cdm = key_or_synonym(table, "Omega_cdm");
  model.omega_cdm = omega_in(cdm, model.h, 1);
  model.omega_baryons = omega_in(key_or_synonym(table, "Omega_b"), model.h, 0);
  model.neutrinos = read_neutrinos(table);
  read_radiation(model, table);
  read_dark_energy(model, table);
  model.omega_curvature = table["Omega_k"].real_or(0);
  model.helium = table["YHe"].real_or(model.helium);
  if (cdm.name().ends_with("_m")) {
    model.omega_cdm -= model.omega_baryons;
    const Background background(model);
    for (const Neutrino& neutrino : model.neutrinos)
      model.omega_cdm -= background.omega_of(neutrino);
    if (model.omega_cdm < 0)
      cdm.refuse("the baryons and the massive neutrinos alone weigh more", "raise it");
  }

  if (model.omega_cdm + model.omega_baryons == 0) cdm.refuse("there is no matter", "give some");
  const double total = 1 - Background(model).omega_lambda() - model.omega_fluid;
  if (total > 1 + 1e-12 && model.omega_curvature != 0) {
    table["Omega_k"].refuse(
        fmt::format("with matter and radiation it adds up to Ω = {:.7g}, and leaves Λ negative",
                    total),
        "lower it, or Omega_cdm, which is 1 by default");
  }
  if (total > 1 + 1e-12) {
    cdm.refuse(fmt::format("matter and radiation add up to Ω = {:.7g}, but space is flat", total),
               cdm ? "lower it; omega means Omega times h²"
                   : "give Omega_cdm or omega_cdm, which is 1 by default");
  }
  return model;
}

// The scale factor in a list of redshifts by species.
double switch_in(const Value& list, std::size_t species, double otherwise) {
  const std::vector<double> redshifts = reals_or_none(list);
  return redshifts.empty() ? otherwise : 1 / (1 + for_species(redshifts, species));
}

bool has_legacy_switches(const Value& table) {
  return table["legacy modes"].boolean() && table["switch delta_ncdm"];
}

std::vector<Switches> read_switches(const Value& table, std::size_t neutrinos) {
  const bool is_legacy = has_legacy_switches(table);
  std::vector<Switches> switches(neutrinos);
  double earliest = never;
  for (std::size_t i = 0; i < neutrinos; ++i) {
    switches[i].energy = switch_in(table["switch delta_ncdm"], i, 0);
    switches[i].momentum = switch_in(table["switch B ncdm"], i, is_legacy ? switches[i].energy : 0);
    earliest = std::min(earliest, switches[i].energy);
  }
  const Value stress = table["switch linear chi"];
  for (Switches& each : switches)
    each.stress = stress ? 1 / (1 + stress.real()) : (is_legacy ? earliest : 0);
  return switches;
}

LinearSettings read_linear(const Value& table, const Settings& settings) {
  const auto clusters = [&](const Value& key) {
    if (!key) return std::optional<bool>();
    if (key.string() == "CLASS" && settings.initial_redshift > decoupled_redshift) {
      key.refuse(
          "at the initial redshift, photons still drag the baryons, which particles cannot follow",
          fmt::format("start at redshift {} or later", decoupled_redshift));
    }
    return std::optional(key.string() == "CLASS");
  };
  const auto until = [](const Value& key) { return key ? 1 / (1 + key.real()) : never; };
  return {.radiation = clusters(table["radiation treatment"]),
          .fluid = clusters(table["fluid treatment"]),
          .radiation_until = {.energy = until(table["switch delta_rad"]),
                              .stress = until(table["switch linear chi"])},
          .has_legacy_switches = has_legacy_switches(table)};
}

void read_primordial(Settings& settings, const Value& table) {
  const Model model = own_universe(settings).model;
  settings.primordial = {.amplitude = table["A_s"].real(),
                         .tilt = table["n_s"].real() - 1,
                         .running = table["alpha_s"].real_or(0),
                         .pivot = table["k_pivot"].real() * model.boxsize / model.h};
  const Value height = key_or_synonym(table, "A_s");
  if (height.name() != "sigma8") return;
  if (table["Tk file"] && !table["particle file"]) {
    height.refuse("a table at the initial redshift does not tell today's spectrum",
                  "give the A_s that CLASS found instead, or remove 'Tk file'");
  }
  settings.sigma8 = height.real();
  settings.primordial.amplitude = 1;
}

Method read_method(const Value& table, const Settings& settings) {
  return {.relativistic = table["gravity theory"].string() == "GR",
          .elliptic = table["vector method"].string() == "elliptic",
          .gradient_order = table["gradient order"].integer(),
          .courant_factor = table["Courant factor"].real(),
          .step_limit = table["time step limit"].real(),
          .move_limit = table["move limit"].real_or(settings.side),
          .relaxation_redshift = table["relaxation redshift"].real_or(settings.initial_redshift),
          .neutrino_switches = read_switches(table, settings.model.neutrinos.size()),
          .linear = read_linear(table, settings)};
}

std::vector<double> read_redshifts(const Value& list) {
  std::vector<double> redshifts = reals_or_none(list);
  std::ranges::sort(redshifts, std::greater());
  return redshifts;
}

int read_downgrade_factor(const Value& key, int side) {
  if (side % key.integer() != 0 || key.integer() == side) {
    key.refuse(fmt::format("{} does not divide Ngrid = {} into blocks", key.integer(), side),
               "give a smaller divisor of Ngrid");
  }
  return key.integer();
}

// A path is a plain prefix, so what follows its last slash begins each file's name.
std::string start_of_names(const Value& path) {
  return std::filesystem::path(string_or_empty(path)).filename().string();
}

std::string hibernation_base(const Value& table) {
  const Value path = table["hibernation path"];
  const std::string& base = table["hibernation file base"].string();
  if (string_or_empty(path).empty() || path.string() == string_or_empty(table["output path"])) {
    return start_of_names(table["output path"]) + base;
  }
  return std::filesystem::absolute(path.path()).string() + base;
}

void refuse_hdf5_outputs(const Value& table, const Settings& settings) {
  if (!settings.hibernation.redshifts.empty()) {
    table["hibernation redshifts"].refuse("this weft was built without HDF5, which they need",
                                          "remove the key, or use a build with MPI and HDF5");
  }
  for (const std::string& output : settings.snapshots.outputs) {
    if (output.ends_with("Gadget2") || settings.snapshots.redshifts.empty()) continue;
    table["snapshot outputs"].refuse(
        fmt::format("this weft was built without HDF5, which '{}' needs", output),
        "keep only Gadget2 or multi-Gadget2, or use a build with MPI and HDF5");
  }
}

}  // namespace

bool is_displaced(const Value& table, const Value& key) {
  const auto is_set = [](const Value& value) { return value.place().line == 0; };
  return !is_set(key) && std::ranges::any_of(given_synonyms(table, key.name()), is_set);
}

Value key_or_synonym(const Value& table, const std::string& name) {
  std::vector<Value> given = given_synonyms(table, name);
  std::erase_if(given, [&](const Value& key) { return is_displaced(table, key); });
  if (given.size() > 1) {
    given[1].refuse(fmt::format("'{}' says the same thing", given[0].name()), "keep one of them");
  }
  return given.empty() ? table[name] : given[0];
}

bool starts_from_seed(const Value& table) {
  const std::string& generator = table["IC generator"].string();
  return generator == "basic" || generator == "LTB";
}

bool samples_baryons(const Value& table) {
  return string_or_empty(table["baryon treatment"]) == "sample";
}

Settings read_settings(const input::Case& input) {
  const Value table = input["cosmology"];
  Settings settings{
      .model = read_model(table),
      .side = table["Ngrid"].integer(),
      .precision = table["precision"].string() == "single" ? Precision::single : Precision::full,
      .ranks_along_y = table["ranks along y"] ? table["ranks along y"].integer() : 0,
      .initial_redshift = table["initial redshift"].real()};
  read_curvature(settings, table);
  settings.method = read_method(table, settings);
  read_primordial(settings, table);

  const std::string start = start_of_names(table["output path"]);
  settings.generic_base = start + string_or_empty(table["generic file base"]);
  if (const Value factors = table["tracer factor"]) settings.tracer_factors = factors.integers();
  settings.tracer_factors.resize((samples_baryons(table) ? 2 : 1) + settings.model.neutrinos.size(),
                                 1);
  settings.spectra = {.base = start + table["Pk file base"].string(),
                      .redshifts = read_redshifts(table["Pk redshifts"]),
                      .outputs = read_outputs(table["Pk outputs"]),
                      .bins = table["Pk bins"].integer()};
  settings.snapshots = {
      .base = start + table["snapshot file base"].string(),
      .redshifts = read_redshifts(table["snapshot redshifts"]),
      .outputs = read_outputs(table["snapshot outputs"]),
      .downgrade_factor = read_downgrade_factor(table["downgrade factor"], settings.side)};
  settings.hibernation = {.base = hibernation_base(table),
                          .redshifts = read_redshifts(table["hibernation redshifts"])};
  if (!has_hdf5()) refuse_hdf5_outputs(table, settings);
  settings.cones = read_cones(table, settings, start + table["lightcone file base"].string());
  return settings;
}

double final_redshift(const Settings& settings) {
  std::vector<double> redshifts = settings.spectra.redshifts;
  std::ranges::copy(settings.snapshots.redshifts, std::back_inserter(redshifts));
  for (const ConeSettings& cone : settings.cones) redshifts.push_back(cone.redshift);
  if (redshifts.empty()) redshifts.push_back(0);
  std::ranges::copy(settings.hibernation.redshifts, std::back_inserter(redshifts));
  return std::ranges::min(redshifts);
}

std::string named_prefix(const input::Case& input) {
  return start_of_names(input["cosmology.output path"]);
}

std::filesystem::path named_output_folder(const input::Case& input) {
  const Value path = input["cosmology.output path"];
  if (!std::filesystem::path(string_or_empty(path)).has_parent_path()) return {};
  return path.path().parent_path();
}

}  // namespace weft::cosmology
