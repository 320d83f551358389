#include "solvers/cosmology/state.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace weft::cosmology {
namespace {

// Particles pass through the host in pieces, each a table with a share of every rank's. A row has
// the position, the momentum, and the ID in two halves, since a double cannot hold all of it.
constexpr int row_length = 8;
constexpr Index smallest_piece = 1 << 15;
constexpr Index most_pieces = 64;
constexpr std::int64_t half = std::int64_t{1} << 32;

std::string key(const std::string& name) { return "cosmology." + name; }
std::string piece_key(const Species& species, std::int64_t piece) {
  return key(fmt::format("{}.particles.{}", species.name, piece));
}

std::vector<std::int64_t> numbers(std::int64_t first, std::int64_t count) {
  std::vector<std::int64_t> list(count);
  std::iota(list.begin(), list.end(), first);
  return list;
}

void for_each_field(auto& universe, bool has_velocity, const auto& work) {
  work("phi", universe.phi);
  work("chi", universe.chi);
  for (int axis = 0; axis < 3; ++axis) work(fmt::format("shift.{}", axis), universe.shift[axis]);
  for (int axis = 0; axis < std::ssize(universe.velocity) && has_velocity; ++axis)
    work(fmt::format("velocity.{}", axis), universe.velocity[axis]);
}

void save_particles(const Species& species, const Communicator& ranks,
                    CheckpointWriter& checkpoint) {
  const Index count = species.particles.count();
  const Index pieces = std::min(ranks.max(count) / smallest_piece + 1, most_pieces);
  checkpoint.write_integer(key(species.name + ".pieces"), pieces);
  for (Index piece = 0; piece < pieces; ++piece) {
    std::vector<double> rows;
    const std::vector<Particle> particles =
        species.particles.download(count * piece / pieces, count * (piece + 1) / pieces);
    for (const auto& [x, q, id] : particles) {
      const std::int64_t high = id / half;
      rows.insert(rows.end(), {x[0], x[1], x[2], q[0], q[1], q[2], static_cast<double>(high),
                               static_cast<double>(id % half)});
    }
    const std::int64_t own = std::ssize(particles);
    checkpoint.write_table(piece_key(species, piece), numbers(ranks.sum_before(own), own),
                           row_length, rows);
  }
}

// Each piece is sent straight to where it belongs, so that no rank holds more than its share.
void restore_particles(Species& species, const grids::Cube& cube,
                       const CheckpointReader& checkpoint) {
  const Communicator& ranks = cube.ranks();
  species.particles.reserve(species.total * cube.rod().z.count / cube.side() * cube.rod().y.count /
                            cube.side());
  const std::int64_t pieces = checkpoint.read_integer(key(species.name + ".pieces"));
  for (std::int64_t piece = 0; piece < pieces; ++piece) {
    const std::string name = piece_key(species, piece);
    const Blocks blocks{checkpoint.table_shape(name).rows, ranks.size()};
    const std::int64_t first = blocks.first(ranks.rank());
    const std::vector<double> rows =
        checkpoint.read_table(name, numbers(first, blocks.first(ranks.rank() + 1) - first));
    std::vector<Particle> particles;
    for (const double* row = rows.data(); row != rows.data() + rows.size(); row += row_length) {
      particles.push_back(
          {{row[0], row[1], row[2]},
           {row[3], row[4], row[5]},
           static_cast<std::int64_t>(row[6]) * half + static_cast<std::int64_t>(row[7])});
    }
    species.particles.distribute(particles);
  }
  species.particles.settle();
}

}  // namespace

Written written_by(const Universe& universe) {
  const Settings& settings = universe.settings;
  Written written{.redshifts = {{"Pk redshifts", settings.spectra.redshifts},
                                {"snapshot redshifts", settings.snapshots.redshifts},
                                {"hibernation redshifts", settings.hibernation.redshifts}},
                  .cones = std::ssize(settings.cones)};
  for (auto& [name, redshifts] : written.redshifts)
    std::erase_if(redshifts, [&](double redshift) { return !universe.epoch.is_past(redshift); });
  return written;
}

void save_universe(const Universe& universe, CheckpointWriter& checkpoint) {
  const Settings& settings = universe.settings;
  const Epoch& epoch = universe.epoch;
  checkpoint.write_integer(key("side"), settings.side);
  checkpoint.write_real(key("boxsize"), settings.model.boxsize);
  checkpoint.write_integer(key("neutrinos"), std::ssize(settings.model.neutrinos));
  checkpoint.write_integer(key("cycle"), epoch.cycle);
  checkpoint.write_reals(key("epoch"),
                         std::array{epoch.time, epoch.a, epoch.last_step, epoch.last_a});
  checkpoint.write_integer(key("stale shift"), universe.is_shift_stale ? 1 : 0);
  checkpoint.write_integer(key("radiation clusters"), universe.clustering.radiation ? 1 : 0);
  checkpoint.write_integer(key("fluid clusters"), universe.clustering.fluid ? 1 : 0);
  const Written written = written_by(universe);
  checkpoint.write_integer(key("cones"), written.cones);
  for (const auto& [name, redshifts] : written.redshifts) {
    if (!redshifts.empty()) checkpoint.write_reals(key(name), redshifts);
  }
  for_each_field(universe, true, [&](const std::string& name, const CubeField& field) {
    checkpoint.write_array(
        key(name), universe.cube.grid(), universe.cube.boxes(),
        [&](const grids::Box& box, std::span<double> values) { field.download(box, values); });
  });
  for (const Species& species : universe.species) {
    checkpoint.write_real(key(species.name + ".omega"), species.omega);
    checkpoint.write_integer(key(species.name + ".total"), species.total);
    save_particles(species, universe.cube.ranks(), checkpoint);
  }
}

std::vector<SpeciesPlan> saved_species(const CheckpointReader& checkpoint, const Settings& settings,
                                       const input::Case& input) {
  const auto require = [&](const std::string& name, auto saved, auto given) {
    if (saved == given) return;
    input["cosmology"].entry(name).refuse(fmt::format("the checkpoint was written with {}", saved),
                                          "use that, or start afresh in another folder");
  };
  const int neutrinos = static_cast<int>(settings.model.neutrinos.size());
  require("Ngrid", checkpoint.read_integer(key("side")), settings.side);
  require("boxsize", checkpoint.read_real(key("boxsize")), settings.model.boxsize);
  require("N_ncdm", checkpoint.read_integer(key("neutrinos")), neutrinos);

  std::vector<SpeciesPlan> plans = plan_species(input["cosmology"], settings);
  const auto treatment = [](bool samples) {
    return std::string_view(samples ? "sampled baryons" : "no particles for baryons");
  };
  require("baryon treatment", treatment(checkpoint.has(key("b.total"))),
          treatment(std::ssize(plans) > 1 + neutrinos));
  for (SpeciesPlan& plan : plans) {
    // The particles' mean density would no longer be the background's.
    const double omega = checkpoint.read_real(key(plan.name + ".omega"));
    if (std::abs(plan.omega / omega - 1) > 1e-12) {
      input["cosmology"].refuse(
          fmt::format("the species {} has Ω = {:.13g}, but {:.13g} in the checkpoint", plan.name,
                      plan.omega, omega),
          "give the densities, masses and h of that run, or start afresh");
    }
    plan.total = checkpoint.read_integer(key(plan.name + ".total"));
  }
  return plans;
}

Clustering saved_clustering(const CheckpointReader& checkpoint) {
  const auto is_set = [&](const char* name) {
    return checkpoint.has(key(name)) && checkpoint.read_integer(key(name)) != 0;
  };
  return {is_set("radiation clusters"), is_set("fluid clusters")};
}

bool has_saved_velocity(const CheckpointReader& checkpoint) {
  return checkpoint.has(key("velocity.0"));
}

void restore_universe(Universe& universe, const CheckpointReader& checkpoint) {
  const std::vector<double> epoch = checkpoint.read_reals(key("epoch"));
  universe.epoch = with_step({.cycle = checkpoint.read_integer(key("cycle")),
                              .time = epoch.at(0),
                              .a = epoch.at(1),
                              .last_step = epoch.at(2),
                              .last_a = epoch.at(3)},
                             universe.settings, universe.background);
  universe.is_shift_stale = checkpoint.read_integer(key("stale shift")) != 0;
  for_each_field(
      universe, has_saved_velocity(checkpoint), [&](const std::string& name, CubeField& field) {
        checkpoint.read_array(
            key(name), universe.cube.boxes(),
            [&](const grids::Box& box, std::span<double> values) { field.upload(box, values); });
        universe.cube.fill_ghosts({&field});
      });
  for (Species& species : universe.species) restore_particles(species, universe.cube, checkpoint);
}

Written saved_outputs(const CheckpointReader& checkpoint, const Universe& universe,
                      const input::Case& input) {
  Written saved{.cones = checkpoint.read_integer(key("cones"))};
  for (const auto& [name, passed] : written_by(universe).redshifts) {
    std::vector<double>& redshifts = saved.redshifts[name];
    if (checkpoint.has(key(name))) redshifts = checkpoint.read_reals(key(name));
    const input::Value list = input["cosmology"][name];
    if (passed.size() >= redshifts.size() || passed.size() == list.items().size()) continue;
    list.refuse("outputs are numbered by this list, so later ones would replace earlier ones",
                fmt::format("keep {} in it", fmt::join(redshifts, ", ")));
  }
  return saved;
}

}  // namespace weft::cosmology
