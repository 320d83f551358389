#include "solvers/cosmology/outputs/linear_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <numbers>
#include <sstream>

#include "formats/files/files.hpp"
#include "solvers/cosmology/initial/linear_spectra.hpp"

namespace weft::cosmology {
namespace {

constexpr std::string_view linear_title = "# linear theory, as k^3 P(k) / 2 pi^2";

constexpr std::array<std::pair<const char*, double LinearState::*>, 3> linear_columns{
    {{"delta", &LinearState::energy},
     {"deltaN", &LinearState::rest_mass},
     {"phi", &LinearState::phi}}};

// Those that the run has reached. One before the start is taken there.
std::vector<double> redshifts_so_far(const Universe& universe) {
  std::vector<double> redshifts;
  for (const double asked : universe.settings.spectra.redshifts) {
    if (universe.epoch.is_past(asked))
      redshifts.push_back(std::min(asked, universe.settings.initial_redshift));
  }
  redshifts.erase(std::ranges::unique(redshifts).begin(), redshifts.end());
  return redshifts;
}

}  // namespace

std::string linear_table_name(const Settings& settings) {
  return settings.generic_base + "_linear.dat";
}

bool write_linear_table(const std::filesystem::path& path, const Universe& universe,
                        const input::Value& table) {
  const Settings& settings = universe.settings;
  const auto is_asked = [&](const auto& column) {
    return asks_for(settings.spectra.outputs, column.first);
  };
  if (std::ranges::none_of(linear_columns, is_asked)) return false;
  std::vector<double> amplitudes;
  try {
    amplitudes = linear_amplitudes(table, universe);
  } catch (const InputError&) {
    return false;  // A restart needs no table.
  }

  const std::vector<double>& k = universe.theory.wavenumbers();
  const auto write = [&](std::ostream& out) {
    out << linear_title << "\n# z              k              delta          deltaN         phi\n";
    for (const double redshift : redshifts_so_far(universe)) {
      std::vector<std::vector<double>> columns;
      columns.reserve(linear_columns.size());
      for (const auto& column : linear_columns) {
        columns.push_back(universe.theory.at(
            1 / (1 + redshift),
            [&](const LinearState& state, double) { return state.*column.second; }));
      }
      for (std::size_t i = 0; i < k.size() && k[i] < std::numbers::pi * settings.side; ++i) {
        out << fmt::format("  {:e}   {:e}", redshift, k[i] / settings.model.boxsize);
        for (const std::vector<double>& values : columns)
          out << fmt::format(
              "   {:e}",
              std::pow(k[i], 3) * std::pow(amplitudes[i] * values[i] / std::numbers::pi, 2));
        out << '\n';
      }
    }
  };
  write_atomically(path, write, Flush::later);
  return true;
}

LinearCurves read_linear_table(const std::filesystem::path& path) {
  LinearCurves curves;
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line) || line != linear_title) return curves;
  while (std::getline(file, line)) {
    std::istringstream row(line);
    double redshift = 0;
    double k = 0;
    row >> redshift >> k;
    for (const auto& column : linear_columns) {
      if (double power = 0; row >> power) curves[redshift][column.first].push_back({k, power});
    }
  }
  return curves;
}

}  // namespace weft::cosmology
