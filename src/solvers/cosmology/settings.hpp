// What a cosmological case asks for, checked, and with lengths in units of the box.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <numbers>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "input/case.hpp"
#include "runtime/reals.hpp"
#include "solvers/cosmology/background.hpp"
#include "solvers/cosmology/patch.hpp"

namespace weft::cosmology {

// What can be written as a field, a spectrum or a map.
enum class Quantity : std::uint8_t {
  phi,
  chi,
  vector,         // B, three components, each half a cell along its axis.
  tensor,         // h, six: xx, xy, xz, yy, yz, zz. Off the diagonal, half a cell along both axes.
  energy,         // T00 of all matter, times a³.
  momentum,       // T0i, placed like B.
  stress,         // Tij, placed like h.
  density,        // Of rest mass, as Newton has it: rhoN.
  newtonian_phi,  // The potential of that: psiN.
  velocity,       // Of cold matter and baryons: three components, all on the vertices.
  divergence,     // Of that, and its curl.
  vorticity,
};

constexpr double never = std::numeric_limits<double>::infinity();

// A scale factor for each kind of source.
struct Switches {
  double energy = 0;
  double momentum = 0;
  double stress = 0;
};

// What is asked of the species that linear theory stands in for.
struct LinearSettings {
  // Whether they cluster, if the case says.
  std::optional<bool> radiation;
  std::optional<bool> fluid;
  Switches radiation_until{never, never, never};
  // If so, neutrinos' particles act from their switches on, whatever their noise.
  bool has_legacy_switches = false;
};

struct Method {
  bool relativistic = true;
  bool elliptic = false;  // How B is found; else parabolic.
  int gradient_order = 1;
  double courant_factor = 1;
  double step_limit = 1;  // In Hubble times.
  double move_limit = 0;  // In cells, for one sub-step of massive neutrinos.
  double relaxation_redshift = 0;
  // For each of Model::neutrinos, when its particles may begin to act; zero if the case leaves it
  // open.
  std::vector<Switches> neutrino_switches;
  LinearSettings linear;
};

// The spectrum of the curvature.
struct Primordial {
  double amplitude = 0;
  double tilt = 0;  // n_s - 1
  double running = 0;
  double pivot = 1;

  // A mode's amplitude, per unit of noise.
  double operator()(double k) const {
    const double index = tilt + running / 2 * std::log(k / pivot);
    return std::numbers::pi * std::sqrt(amplitude * std::pow(k / pivot, index) / (k * k * k));
  }
};

// Each `base` is the start of file names within the output folder, and may name a folder there.
// Each list of redshifts descends, and an output's number is its place in the list.
struct SpectraSettings {
  std::string base;
  std::vector<double> redshifts;
  // By gevolution's main names: phi chi B hij T00 delta rhoN deltaN psiN v X-spectra.
  std::vector<std::string> outputs;
  int bins = 64;
};

struct SnapshotSettings {
  std::string base;
  std::vector<double> redshifts;
  // Likewise: phi chi B hij T00 Tij p v rhoN psiN pcls Gadget2 multi-Gadget2.
  std::vector<std::string> outputs;
  int downgrade_factor = 1;  // It divides the grid.
};

struct HibernationSettings {
  std::string base;  // Or an absolute path.
  std::vector<double> redshifts;
};

struct ConeSettings {
  std::string base;                  // With the cone's number, if gevolution adds it.
  std::vector<std::string> outputs;  // Likewise: Gadget2 phi chi B hij.
  std::array<double, 3> vertex{};
  double redshift = 0;  // Of the observer.
  double time = 0;      // Likewise; conformal.
  double nearest = 0;
  double farthest = 0.5;
  std::array<double, 3> direction{0, 0, 1};  // Of length 1.
  double cosine_of_opening = -1;
  int least_nside = 2;
  int most_nside = 2;
  double pixel_factor = 0.5;
  double shell_factor = 1;
  double covering = 2;
};

struct Settings {
  Model model;
  int side = 0;  // Ngrid.
  Precision precision = Precision::full;
  int ranks_along_y = 0;  // Zero if the case leaves it open.
  double initial_redshift = 0;
  // If there is one, the model and all redshifts are those of the flat universe around it.
  std::optional<Patch> patch;
  Method method;
  Primordial primordial;
  std::optional<double> sigma8;  // If there is one, the primordial amplitude must be fitted to it.

  std::string generic_base;
  // For each of Universe::species, particles are written if this divides their ID; none if 0.
  std::vector<int> tracer_factors;
  SpectraSettings spectra;
  SnapshotSettings snapshots;
  HibernationSettings hibernation;
  std::vector<ConeSettings> cones;
};

inline bool asks_for(const std::vector<std::string>& outputs, std::string_view name) {
  return std::ranges::find(outputs, name) != outputs.end();
}

// As a spectrum, a snapshot or a light cone.
inline bool writes(const Settings& settings, std::string_view output) {
  const auto has = [&](const auto& of) { return asks_for(of.outputs, output); };
  return has(settings.spectra) || has(settings.snapshots) ||
         std::ranges::any_of(settings.cones, has);
}

// The share of Nyquist's wavenumber at which the mesh's soft gravity costs a tenth of the power.
constexpr double trusted_share = 1. / 8;

// The run ends in the first cycle past it.
double final_redshift(const Settings& settings);

// The table [cosmology].
input::Keys cosmology_keys();
// A gevolution settings.ini as a case's tree, after every --set: gevolution's keys by their bare
// names and in its syntax, and weft's by their dotted ones.
input::Node import_settings(const std::filesystem::path& path,
                            std::span<const std::string> settings);
Settings read_settings(const input::Case& input);
// Of the table [cosmology]. Else it starts from files.
bool starts_from_seed(const input::Value& table);
// With the model and the start that the case gives, which are those within a patch.
Settings own_universe(Settings settings);
// The parameters of the flat universe around a patch, under gevolution's names.
std::string flat_settings_text(const Settings& settings);
// What follows the folder in `output path`.
std::string named_prefix(const input::Case& input);
// The folder in `output path`; empty if there is none.
std::filesystem::path named_output_folder(const input::Case& input);
// The case as the text of a settings.ini that gevolution and weft both read, with these keys
// replaced or added. An empty value removes a key. The case's own input files get absolute paths.
std::string settings_text(const input::Case& input,
                          const std::vector<std::pair<std::string, std::string>>& changes = {});

}  // namespace weft::cosmology
