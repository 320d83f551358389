// Reads the curvature of space, and the patch that holds it.
#include <fmt/core.h>

#include <cmath>

#include "solvers/cosmology/settings/values.hpp"

namespace weft::cosmology {
namespace {

using input::Value;

void check_curvature(const Value& key, const Model& model) {
  const Background background(model);
  if (const double radius = 1 / std::sqrt(std::abs(background.curvature())); !(radius >= 1)) {
    key.refuse(fmt::format("the box is wider than the radius of curvature, {:.5g} Mpc/h",
                           radius * model.boxsize),
               "lower boxsize, or the curvature");
  }
  if (!std::isfinite(background.conformal_time(1))) {
    key.refuse("this universe has not expanded steadily from a big bang",
               "lower the curvature, or add matter");
  }
}

double read_radius(const Value& key, const Settings& settings) {
  const double boxsize = settings.model.boxsize;
  if (key.real_or(0) == 0) return 0.5 - 1.5 / settings.side;
  if (key.real() > boxsize / 2) {
    key.refuse("the patch does not fit the box",
               fmt::format("give at most {:g} Mpc/h", boxsize / 2));
  }
  return key.real() / boxsize;
}

}  // namespace

void read_curvature(Settings& settings, const Value& table) {
  const Value curvature = table["Omega_k"], radius = table["LTB radius"];
  const Value generator = table["IC generator"];
  const Model& model = settings.model;
  if (model.omega_curvature != 0) check_curvature(curvature, model);
  if (generator.string() != "LTB" && radius.real_or(0) == 0) return;

  if (generator.string() == "basic")
    radius.refuse("only a curved patch has a radius",
                  "add 'IC generator = LTB', or remove the key");
  if (model.omega_curvature >= 0) {
    curvature.refuse("a patch must be closed: an open one would run into the matter around it",
                     "give Omega_k below 0, or use 'IC generator = basic' without 'LTB radius'");
  }
  if (!model.neutrinos.empty() || model.omega_fluid > 0) {
    (model.neutrinos.empty() ? key_or_synonym(table, "Omega_fld") : table["m_ncdm"])
        .refuse("this would not stay within a curved patch",
                "remove it, or use 'IC generator = basic' without 'LTB radius'");
  }
  if (table["mPk file"] && generator.string() == "LTB") {
    table["mPk file"].refuse("a curved patch needs transfer functions",
                             "give a 'Tk file', or remove the key for weft's own");
  }
  if (const Value key = table["radiation treatment"]; key && key.string() == "CLASS")
    key.refuse("radiation stays smooth around a curved patch", "remove the key");

  const Patch patch = embed(model, settings.initial_redshift, read_radius(radius, settings),
                            table["gravity theory"].string() == "GR");
  check_curvature(curvature, patch.inside);
  constexpr double most_shrinking = 0.35;
  if (!(patch.collapse(1, Background(patch.outside)).shrinking < most_shrinking))
    curvature.refuse("the patch would shrink by over a third of its radius", "lower the curvature");
  settings.model = patch.outside;
  settings.initial_redshift = 1 / patch.initial_a - 1;
  settings.patch = patch;
}

Settings own_universe(Settings settings) {
  if (settings.patch) {
    settings.model = settings.patch->inside;
    settings.initial_redshift = settings.patch->initial_redshift;
    settings.patch.reset();
  }
  return settings;
}

std::string flat_settings_text(const Settings& settings) {
  const Model& model = settings.model;
  return fmt::format(
      "# The flat universe around the curved patch\nOmega_Lambda = {}\nOmega_b = {}\nOmega_cdm = "
      "{}\n"
      "Omega_g = {}\nOmega_ur = {}\nh = {}\nz_in = {}\n",
      Background(model).omega_lambda(), model.omega_baryons, model.omega_cdm, model.omega_photons,
      model.omega_massless, model.h, settings.initial_redshift);
}

}  // namespace weft::cosmology
