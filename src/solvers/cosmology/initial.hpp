// The universe at the start of a run: drawn from a seed, or read from files.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "input/case.hpp"
#include "solvers/cosmology/gravity.hpp"

namespace weft::cosmology {

class InitialConditions {
 public:
  virtual ~InitialConditions() = default;

  // Collective. The universe has the species, without particles, and a zero metric. This sets the
  // epoch, the particles and the metric that the first cycle's `solve` starts from.
  virtual void set(Universe& universe, Gravity& gravity) = 0;

  std::vector<SpeciesPlan> plans;  // What Universe::species will be, before any memory is taken.
  std::string origin;              // A line for the log.
  // Whether they come from weft's linear theory, in which radiation and dark energy cluster.
  bool follows_theory = false;
};

// These two are collective, and take the table [cosmology]. They read tables, templates and the
// headers of particle files, and refuse what is wrong with them. The arguments outlive the result.
std::unique_ptr<InitialConditions> from_seed(const input::Value& table, const Universe& universe);
std::unique_ptr<InitialConditions> from_files(const input::Value& table, const Universe& universe);

// Without their numbers of particles.
std::vector<SpeciesPlan> plan_species(const input::Value& table, const Settings& settings);

// A file that names no redshift is taken to have the run's.
bool is_same_redshift(std::optional<double> of_file, double of_run);
// Refuses the key's file if it has another.
void require_redshift(const input::Value& key, std::optional<double> of_file, double of_run);

}  // namespace weft::cosmology
