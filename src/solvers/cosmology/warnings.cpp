#include "solvers/cosmology/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace weft::cosmology {
namespace {

using Lines = std::vector<std::string>;

void warn_of_idle_keys(Lines& lines, const input::Value& table, const Settings& settings) {
  const auto needs = [&](const std::string& key, const std::string& other, bool has_other) {
    if (table[key] && !has_other)
      lines.push_back(fmt::format("warning: '{}' does nothing without '{}'", key, other));
  };
  for (const std::string kind : {"Pk", "snapshot"}) {
    const std::string redshifts = kind + " redshifts", outputs = kind + " outputs";
    needs(outputs, redshifts, table[redshifts].is_given());
    if (table[redshifts] && !table[outputs])
      lines.push_back(fmt::format("warning: '{}' writes nothing without '{}'", redshifts, outputs));
  }
  needs("lightcone outputs", "lightcone vertex", !settings.cones.empty());
  if (table["mPk file"] && settings.sigma8)
    lines.emplace_back("warning: 'sigma8' does not rescale an 'mPk file'");
  needs("particle file", "IC generator = read from disk", !starts_from_seed(table));
}

// Those that a checkpoint or a hibernation point carries on go back to their first run's start.
void warn_of_cones(Lines& lines, const Universe& universe, const std::optional<Written>& earlier) {
  const Settings& settings = universe.settings;
  const auto time_at = [&](double z) { return universe.background.conformal_time(1 / (1 + z)); };
  for (int number = 0; number < std::ssize(settings.cones); ++number) {
    const ConeSettings& cone = settings.cones[number];
    const bool goes_on = earlier ? number < earlier->cones : universe.epoch.last_step > 0;
    const double start = goes_on ? time_at(settings.initial_redshift) : universe.epoch.time;
    const double reach = std::max(cone.time - start, 0.0);
    if (cone.outputs.empty()) {
      lines.push_back(fmt::format(
          "warning: light cone {} records nothing without 'lightcone outputs'", number));
    } else if (cone.farthest > reach) {
      lines.push_back(fmt::format(
          "warning: light cone {} ends at {:.6g} Mpc/h, not {:.6g}: light from farther away left "
          "before the run's start",
          number, reach * settings.model.boxsize, cone.farthest * settings.model.boxsize));
    }
    const double bend =
        universe.background.curvature() * std::pow(std::min(cone.farthest, reach), 2) / 6;
    if (std::abs(bend) > 1e-3) {
      lines.push_back(fmt::format(
          "warning: light cone {} is drawn in flat space; with Omega_k, lengths across its far end "
          "would be {:.2g}% {}",
          number, 100 * std::abs(bend), bend > 0 ? "shorter" : "longer"));
    }
  }
}

}  // namespace

Lines warnings(const Universe& universe, const input::Case& input,
               const std::optional<Written>& earlier) {
  Lines lines;
  warn_of_idle_keys(lines, input["cosmology"], universe.settings);
  warn_of_cones(lines, universe, earlier);
  if (!earlier) return lines;
  for (const auto& [key, passed] : written_by(universe).redshifts) {
    for (const double redshift : passed) {
      if (std::ranges::count(earlier->redshifts.at(key), redshift) > 0) continue;
      lines.push_back(fmt::format(
          "warning: {}: {:g} lies before the checkpoint, and is not written", key, redshift));
    }
  }
  return lines;
}

}  // namespace weft::cosmology
