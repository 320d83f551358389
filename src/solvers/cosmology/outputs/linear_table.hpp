// A table of what linear theory expects of a run's spectra, for its pictures and its user.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "pictures/chart.hpp"
#include "solvers/cosmology/universe.hpp"

namespace weft::cosmology {

std::string linear_table_name(const Settings& settings);

// At the redshifts of the spectra. False if the run has none that linear theory knows, or if the
// table that it started from is gone.
bool write_linear_table(const std::filesystem::path& path, const Universe& universe,
                        const input::Value& table);

// By redshift, and then by quantity. Empty if the file is not such a table.
using LinearCurves = std::map<double, std::map<std::string, Curve>>;
LinearCurves read_linear_table(const std::filesystem::path& path);

}  // namespace weft::cosmology
