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

// The rank with the most.
struct Largest {
  Largest(const Settings& settings, int ranks)
      : rods(grids::choose_rods(settings.side, ranks, settings.ranks_along_y)) {
    const auto [y, z] = rods.rod_of(0);
    share = 1.0 * y.count * z.count / settings.side / settings.side;
    field = static_cast<double>(rods.plane()) * (z.count + 2 * kernel::cube_ghosts);
  }

  grids::Rods rods;
  double share = 0;  // Of the box.
  double field = 0;  // Its values, with the ghosts.
};

}  // namespace

double bytes_per_rank(const Settings& settings, std::span<const SpeciesPlan> species, int ranks) {
  const auto [rods, share, field] = Largest(settings, ranks);
  const auto real = static_cast<double>(bytes_of(settings.precision));
  const double modes = 2 * static_cast<double>(rods.room_for_modes(0));
  const int transposes = (ranks > 1 ? 1 : 0) + (rods.along_y > 1 ? 1 : 0);
  const int fields = lattice_fields + (writes(settings, "v") ? 3 : 0);
  double bytes = real * (fields * field + (sets_of_modes + transposes * sets_in_transit) * modes);
  for (const SpeciesPlan& plan : species) {
    bytes +=
        share * (Particles::bytes_of_each(settings.precision) * static_cast<double>(plan.total) +
                 sizeof(int) * std::pow(settings.side, 3));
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
  const Largest largest(settings, ranks);
  double most = largest.field;
  for (const SpeciesPlan& plan : species)
    most = std::max(most, static_cast<double>(plan.total) * largest.share);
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
