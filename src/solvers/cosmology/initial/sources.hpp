// The two sources of initial conditions, and what they share.
#pragma once

#include <optional>

#include "solvers/cosmology/initial.hpp"

namespace weft::cosmology {

// These two are collective, and take the table [cosmology].
std::unique_ptr<InitialConditions> from_seed(const input::Value& table, const Universe& universe);
std::unique_ptr<InitialConditions> from_files(const input::Value& table, const Universe& universe);

// Without their numbers of particles.
std::vector<SpeciesPlan> plan_species(const input::Value& table, const Settings& settings);

// A file that names no redshift is taken to have the run's.
bool is_same_redshift(std::optional<double> of_file, double of_run);
// Refuses the key's file if it has another.
void require_redshift(const input::Value& key, std::optional<double> of_file, double of_run);

}  // namespace weft::cosmology
