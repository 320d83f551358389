#include "solvers/cosmology/outputs/spectrum_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <numbers>
#include <numeric>
#include <sstream>

#include "formats/files/files.hpp"
#include "solvers/cosmology/initial/amplitudes.hpp"

namespace weft::cosmology {
namespace {

// Some of the matter, or two parts of it crossed.
struct MatterPart {
  std::string name;
  std::string title;
  std::vector<int> species;
  std::vector<int> crossed;
};

// Those that have spectra of their own, if there are several species.
std::vector<MatterPart> parts_of_matter(const Universe& universe) {
  const auto count = static_cast<int>(universe.species.size());
  if (count < 2) return {};
  const bool crosses_all = asks_for(universe.settings.spectra.outputs, "X-spectra");
  std::vector<MatterPart> parts{{"cdm", " for cdm", {0}}};
  if (!universe.species[1].neutrino) {
    parts.push_back({"b", " for baryons", {1}});
    if (crosses_all) parts.push_back({"cdmxb", " for cdm x baryons", {0}, {1}});
  }

  std::vector<int> neutrinos(universe.settings.model.neutrinos.size());
  std::iota(neutrinos.begin(), neutrinos.end(), count - std::ssize(neutrinos));
  if (neutrinos.size() > 1) parts.push_back({"ncdm", " for total ncdm", neutrinos});
  for (int i = 0; i < std::ssize(neutrinos); ++i) {
    parts.push_back({fmt::format("ncdm{}", i), fmt::format(" for ncdm {}", i), {neutrinos[i]}});
    for (int j = i + 1; j < std::ssize(neutrinos); ++j) {
      // Two samples of one neutrino are listed as a pair, and their cross has no shot noise.
      if (!crosses_all && j / 2 != i / 2) continue;
      parts.push_back({fmt::format("ncdm{}x{}", i, j),
                       fmt::format(" for ncdm {} x {}", i, j),
                       {neutrinos[i]},
                       {neutrinos[j]}});
    }
  }
  return parts;
}

// Of the energy or of the rest mass, times a³, in the background.
double mean_density(const Universe& universe, Quantity quantity, const std::vector<int>& only) {
  const std::vector<Neutrino>& neutrinos = universe.settings.model.neutrinos;
  double sum = 0;
  for (int number = 0; const Species& species : universe.species) {
    if (!is_among(number++, only)) continue;
    sum += species.neutrino && quantity == Quantity::energy
               ? universe.background.density_of(neutrinos[*species.neutrino], universe.epoch.a)
               : species.omega;
  }
  return sum;
}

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

std::vector<SpectrumFile> spectrum_files(const Universe& universe) {
  const auto asks = [&](const char* name) {
    return asks_for(universe.settings.spectra.outputs, name);
  };
  std::vector<SpectrumFile> files;
  const auto add = [&](const char* name, const std::string& symbol, Quantity quantity) {
    if (asks(name)) files.push_back({name, "power spectrum of " + symbol, {quantity}});
  };
  add("phi", "phi", Quantity::phi);
  add("chi", "chi", Quantity::chi);
  add("B", "B", Quantity::vector);
  add("hij", "hij", Quantity::tensor);
  add("psiN", "psi_N", Quantity::newtonian_phi);
  add("v", "velocity", Quantity::velocity);
  if (asks("v")) {
    // Their derivatives are per Mpc.
    const double unit = std::pow(universe.settings.model.boxsize / universe.settings.model.h, 2);
    files.push_back({"theta", "power spectrum of theta (div v)", {Quantity::divergence}, unit});
    files.push_back({"omega", "power spectrum of omega (curl v)", {Quantity::vorticity}, unit});
  }

  const auto add_density = [&](const std::string& prefix, const std::string& symbol,
                               Quantity quantity, const MatterPart& matter = {}) {
    const bool is_cross = !matter.crossed.empty();
    const double contrast =
        mean_density(universe, quantity, matter.species) *
        mean_density(universe, quantity, is_cross ? matter.crossed : matter.species);
    files.push_back(
        {prefix + matter.name,
         fmt::format("{}power spectrum of {}{}", is_cross ? "cross " : "", symbol, matter.title),
         {quantity, matter.species, matter.crossed},
         symbol.starts_with("delta") ? contrast : std::pow(universe.epoch.a, 6)});
  };
  const bool relativistic = universe.settings.method.relativistic;
  const std::vector<MatterPart> parts = parts_of_matter(universe);
  for (const char* name : {"delta", "T00"}) {
    if (!asks(name)) continue;
    add_density(name, name, relativistic ? Quantity::energy : Quantity::density);
    if (!relativistic) continue;
    for (const MatterPart& part : parts) add_density(name, name, Quantity::energy, part);
  }
  if (asks("rhoN")) add_density("rhoN", "rho_N", Quantity::density);
  if (asks("deltaN")) add_density("deltaN", "delta_N", Quantity::density);
  if (asks("deltaN") || (asks("delta") && !relativistic)) {
    for (const MatterPart& part : parts) add_density("", "delta_N", Quantity::density, part);
  }
  return files;
}

void write_spectrum(const std::filesystem::path& path, const std::string& title, double redshift,
                    const Spectrum& spectrum) {
  const auto write = [&](std::ostream& out) {
    out << fmt::format("# {}\n# redshift z={:f}\n", title, redshift)
        << "# k              Pk             sigma(k)       sigma(Pk)      count\n";
    for (const auto& [k, power, k_deviation, power_error, modes] : spectrum) {
      out << fmt::format("  {:e}   {:e}   {:e}   {:e}   {}\n", k, power, k_deviation, power_error,
                         modes);
    }
  };
  write_atomically(path, write, Flush::later);
}

Spectrum read_spectrum(const std::filesystem::path& path) {
  Spectrum spectrum;
  std::ifstream file(path);
  std::istringstream row;
  for (std::string line; std::getline(file, line);) {
    row.clear();
    row.str(line);
    SpectrumBin bin;
    if (row >> bin.k >> bin.power >> bin.k_deviation >> bin.power_error >> bin.modes)
      spectrum.push_back(bin);
  }
  return spectrum;
}

std::string linear_table_name(const Settings& settings) {
  return settings.generic_base + "_linear.dat";
}

bool write_linear_table(const std::filesystem::path& path, const Universe& universe,
                        const input::Value& table) {
  const Settings& settings = universe.settings;
  const auto is_asked = [&](const auto& column) {
    return asks_for(settings.spectra.outputs, column.first);
  };
  if (settings.patch || std::ranges::none_of(linear_columns, is_asked)) return false;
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
