#include "solvers/cosmology/budget.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "domains/memory_limit.hpp"
#include "solvers/cosmology/cones/particle_shells.hpp"
#include "solvers/cosmology/cones/sky_maps.hpp"

namespace weft::cosmology {
namespace {

constexpr std::size_t most_cycles = 1'000'000;
// The metric, and the work space of Gravity.
constexpr int lattice_fields = 5 + 9;
constexpr int sets_of_modes = 6;
// On the device and on the host, in both directions and for two components at once.
constexpr int sets_in_transit = 6;

double thickest_slab(const Settings& settings, int ranks) {
  return std::ceil(static_cast<double>(settings.side) / ranks);
}

}  // namespace

double bytes_per_rank(const Settings& settings, std::span<const SpeciesPlan> species, int ranks) {
  const double side = settings.side;
  const double planes = thickest_slab(settings, ranks);
  const auto real = static_cast<double>(bytes_of(settings.precision));
  const double field =
      static_cast<double>(kernel::cube_plane(settings.side)) * (planes + 2 * kernel::cube_ghosts);
  const double modes = 2 * static_cast<double>(kernel::mode_pitch(settings.side)) * side * planes;
  double bytes =
      real * (lattice_fields * field + (sets_of_modes + (ranks > 1 ? sets_in_transit : 0)) * modes);
  for (const SpeciesPlan& plan : species) {
    bytes += Particles::bytes_of_each(settings.precision) * static_cast<double>(plan.total) *
                 planes / side +
             sizeof(int) * side * side * planes;
  }
  return bytes;
}

void require_memory(const Settings& settings, std::span<const SpeciesPlan> species,
                    const input::Case& input, const Engine& engine) {
  const int ranks = engine.ranks.size();
  const double needed = bytes_per_rank(settings, species, ranks);
  const double room = memory_per_rank(engine);
  const input::Value key = input["cosmology"].entry("Ngrid");
  if (needed > room) {
    key.refuse(fmt::format("the run needs about {} of memory on each rank, but there is {}",
                           describe_bytes(needed), describe_bytes(room)),
               "lower Ngrid or the tiling factor, set `precision = single`, or use more machines");
  }

  // Places within a rank are counted in 32 bits.
  const double planes = thickest_slab(settings, ranks);
  double most =
      static_cast<double>(kernel::cube_plane(settings.side)) * (planes + 2 * kernel::cube_ghosts);
  for (const SpeciesPlan& plan : species)
    most = std::max(most, static_cast<double>(plan.total) * planes / settings.side);
  if (most > std::numeric_limits<int>::max())
    key.refuse("a rank would hold more than 2^31 cells or particles", "run on more ranks");
}

double bytes_for_cones(const Universe& universe, const Timetable& timetable) {
  const Settings& settings = universe.settings;
  double tracers = 0;
  for (std::size_t i = 0; i < universe.species.size(); ++i) {
    if (settings.tracer_factors[i] > 0)
      tracers += static_cast<double>(universe.species[i].total) / settings.tracer_factors[i];
  }

  double shells = 0;
  double maps = 0;
  Epoch epoch = universe.epoch;
  for (std::size_t cycle = 0; cycle < timetable.times.size() && !settings.cones.empty(); ++cycle) {
    double together = 0;  // All cones' shells wait for the particles to move.
    for (const ConeSettings& asked : settings.cones) {
      const Cone cone(asked, epoch);
      together += ParticleShells::bytes_for(cone, tracers);
      maps = std::max(maps, SkyMaps::bytes_for(cone, settings.side));
    }
    shells = std::max(shells, together);
    epoch = next_epoch(epoch, settings, universe.background);
  }
  return shells + maps;
}

void require_memory_for_cones(double cone_bytes, double other_bytes_per_rank,
                              const input::Case& input, const Engine& engine) {
  // The cones' shells are in the host's memory, whatever the device.
  const double on_host = cone_bytes / engine.ranks.size() +
                         (engine.device->features().is_gpu() ? 0 : other_bytes_per_rank);
  if (const double host = host_memory_per_rank(engine.ranks); on_host > host) {
    input["cosmology"].refuse(
        fmt::format(
            "with its light cones, the run needs about {} of memory on each rank, but there is {}",
            describe_bytes(on_host), describe_bytes(host)),
        "make the cones shorter or narrower, lower their Nside, raise the tracer factor, or use "
        "more machines");
  }
}

Timetable plan_cycles(const Universe& universe, const input::Case& input) {
  const double last = final_redshift(universe.settings);
  Epoch epoch = universe.epoch;
  Timetable timetable{.first_step = epoch.cycle, .times = {epoch.time}};
  while (!(1 / epoch.a < 1 + last)) {
    epoch = next_epoch(epoch, universe.settings, universe.background);
    timetable.times.push_back(epoch.time);
    if (!std::isfinite(epoch.a + epoch.step)) {
      input["cosmology"].refuse(
          fmt::format("this universe does not expand steadily to redshift {:g}", last),
          "check the densities, w0_fld and wa_fld, and the time step limit");
    }
    if (timetable.times.size() > most_cycles) {
      input["cosmology"].refuse(fmt::format("the run would take over {} cycles", most_cycles),
                                "raise the Courant factor or the time step limit");
    }
  }
  return timetable;
}

}  // namespace weft::cosmology
