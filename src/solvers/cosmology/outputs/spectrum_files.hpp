// Which files of spectra a run writes at each redshift, what they hold, and the table of what
// linear theory expects of them.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "pictures/chart.hpp"
#include "solvers/cosmology/outputs/spectrum.hpp"

namespace weft::cosmology {

struct SpectrumFile {
  std::string name;  // As it ends the file's, such as delta or deltacdmxb.
  std::string title;
  SpectrumSource source;
  double unit = 1;  // Of the source's power, at the universe's epoch.
};

std::vector<SpectrumFile> spectrum_files(const Universe& universe);

inline std::string spectrum_ending(const std::string& name) { return "_" + name + ".dat"; }

void write_spectrum(const std::filesystem::path& path, const std::string& title, double redshift,
                    const Spectrum& spectrum);
// Empty if there is no such file.
Spectrum read_spectrum(const std::filesystem::path& path);

std::string linear_table_name(const Settings& settings);

// At the redshifts of the spectra. False if the run has none that linear theory knows, or if the
// table that it started from is gone.
bool write_linear_table(const std::filesystem::path& path, const Universe& universe,
                        const input::Value& table);

// By redshift, and then by quantity. Empty if the file is not such a table.
using LinearCurves = std::map<double, std::map<std::string, Curve>>;
LinearCurves read_linear_table(const std::filesystem::path& path);

}  // namespace weft::cosmology
