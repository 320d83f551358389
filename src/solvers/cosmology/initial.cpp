#include "solvers/cosmology/initial.hpp"

#include <fmt/format.h>

#include <cmath>

#include "solvers/cosmology/settings/values.hpp"

namespace weft::cosmology {

std::vector<SpeciesPlan> plan_species(const input::Value& table, const Settings& settings) {
  const Model& model = settings.model;
  std::vector<SpeciesPlan> plans{{.name = "cdm", .omega = model.omega_cdm + model.omega_baryons}};
  if (samples_baryons(table)) {
    if (model.omega_cdm == 0 || model.omega_baryons == 0) {
      table["baryon treatment"].refuse("'sample' needs both baryons and cold dark matter",
                                       "give omega_b and omega_cdm, or choose 'blend'");
    }
    plans = {{.name = "cdm", .omega = model.omega_cdm},
             {.name = "b", .omega = model.omega_baryons}};
  }
  for (SpeciesPlan& plan : plans)
    plan.mass_factor = settings.patch ? settings.patch->mass_factor() : 1;
  const Background background(model);
  for (int i = 0; i < std::ssize(model.neutrinos); ++i) {
    plans.push_back({fmt::format("ncdm{}", i), i, background.omega_of(model.neutrinos[i])});
  }
  return plans;
}

bool is_same_redshift(std::optional<double> of_file, double of_run) {
  return !of_file || std::abs((1 + *of_file) / (1 + of_run) - 1) < 1e-3;
}

void require_redshift(const input::Value& key, std::optional<double> of_file, double of_run) {
  if (!of_file || is_same_redshift(of_file, of_run)) return;
  key.refuse(fmt::format("the file is for redshift {:.6g}, but the run starts at {:.6g}", *of_file,
                         of_run),
             fmt::format("start at redshift {:.9g}, or give a file for {:.6g}", *of_file, of_run));
}

}  // namespace weft::cosmology
