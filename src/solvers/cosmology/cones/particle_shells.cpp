#include "solvers/cosmology/cones/particle_shells.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <numbers>
#include <numeric>

#include "exchange/route.hpp"
#include "solvers/cosmology/gadget_units.hpp"

namespace weft::cosmology {
namespace {

using kernel::Crossing;
using kernel::ParticleRun;
using kernel::Passage;
using kernel::Point;

// So many crossings pass through the device's memory at a time.
constexpr Index batch = Index{1} << 16;

Point point_of(const std::array<double, 3>& x) { return {x[0], x[1], x[2]}; }

// How far a particle may stray in half a step from coasting: gravity changes its speed by far less
// than 0.02, and the expansion by less than 0.4 for each e-fold. The rest is for single precision.
double margin_of(const Epoch& epoch) {
  const double e_folds = std::log(epoch.next_a / epoch.a) * (1 + epoch.last_step / epoch.step) / 2;
  return epoch.step * (0.01 + e_folds / 4) + 1e-5;
}

// From the start of the cone's cycle until it has shrunk to `inner`, at any distance and angle.
Passage passage_of(const Cone& cone, double inner, double margin) {
  const double cosine = cone.settings.cosine_of_opening;
  return {.radius = cone.radius,
          .start = -cone.epoch.last_step / 2,
          .start_radius = cone.outer,
          .end = cone.radius - inner,
          .margin = margin,
          .searched = {.inner = inner - margin,
                       .outer = cone.outer,
                       .axis = point_of(cone.settings.direction),
                       .cosine = cosine,
                       .sine = std::sqrt(1 - cosine * cosine)},
          .duration = std::max(cone.epoch.last_step, cone.epoch.step) / 2 + margin,
          .nearest = 0,
          .farthest = std::numeric_limits<double>::infinity(),
          .least_cosine = -2};
}

kernel::Flight flight_of(const Universe& universe, const Species& species) {
  const Epoch& epoch = universe.epoch;
  const double rate = epoch.a * universe.background.hubble(epoch.a);
  return {.a = epoch.a,
          .a_before = universe.background.advanced(epoch.a, -epoch.last_step / 2),
          .a_after = universe.background.advanced(epoch.a, epoch.step / 2),
          .a_rate = rate,
          .a_curvature = ((epoch.next_a - epoch.a) / epoch.step - rate) / epoch.step,
          .lag = epoch.last_step / 2,
          .kick = (epoch.last_step + epoch.step) / 2,
          .relativity = universe.settings.method.relativistic || species.neutrino ? 1.0 : 0.0,
          .gradient_order = universe.settings.method.gradient_order};
}

// How far from what is searched a particle may now be, if it is as fast as light.
double reach_of(const Passage& passage) { return passage.duration + 2 * passage.margin; }

// The offsets of those periodic images of the cube that are within reach.
std::vector<Point> images_near(const Point& vertex, const Passage& passage) {
  const double extent = passage.searched.outer + reach_of(passage);
  const auto along = [&](int axis, const auto& visit) {
    for (auto image = static_cast<int>(std::floor(vertex[axis] - extent));
         image <= vertex[axis] + extent; ++image) {
      visit(image - vertex[axis]);
    }
  };
  std::vector<Point> images;
  along(2, [&](double z) {
    along(1, [&](double y) {
      along(0, [&](double x) {
        if (passage.searched.may_meet({}, {1, 1, 1}, {x, y, z}, reach_of(passage))) {
          images.push_back({x, y, z});
        }
      });
    });
  });
  return images;
}

// Lists each plane's own images, and gives the runs of the planes that have any. Each has room for
// one crossing.
std::vector<ParticleRun> runs_to_search(const grids::Cube& cube, const Particles& particles,
                                        const Point& vertex, const Passage& passage,
                                        std::vector<Point>& images) {
  const std::vector<Point> near = images_near(vertex, passage);
  const std::vector<int> starts = particles.plane_starts().to_host();
  const double side = cube.side();
  const kernel::Rod rod = cube.rod();
  std::vector<ParticleRun> runs;
  for (int plane = 0; plane < rod.z.count; ++plane) {
    const Index first_image = std::ssize(images);
    const int z = rod.z.first + plane;
    std::ranges::copy_if(near, std::back_inserter(images), [&](const Point& offset) {
      return passage.searched.may_meet({0, rod.y.first / side, z / side},
                                       {1, rod.y.end() / side, (z + 1) / side}, offset,
                                       reach_of(passage));
    });
    if (std::ssize(images) == first_image) continue;
    for (int begin = starts[plane]; begin < starts[plane + 1]; begin = runs.back().end) {
      runs.push_back({.begin = begin,
                      .end = begin + std::min(ParticleRun::longest, starts[plane + 1] - begin),
                      .first_image = first_image,
                      .last_image = std::ssize(images),
                      .place = std::ssize(runs),
                      .room = 1});
    }
  }
  return runs;
}

void add_to(ParticleShell& shell, const Crossing& crossing) {
  if (crossing.is_doubtful != 0) {
    shell.doubts.push_back({shell.particles.size(), crossing.place_at_end});
  }
  shell.particles.push_back({std::to_array(crossing.position.values),
                             std::to_array(crossing.velocity.values), crossing.id});
}

// One image of one particle.
struct Sighting {
  std::int64_t id;
  kernel::Array<float, 3> place;

  // Its other images are a whole box away.
  [[nodiscard]] bool is_near(const Sighting& other) const {
    return std::ranges::equal(place.values, other.place.values,
                              [](float a, float b) { return std::abs(a - b) < 0.5F; });
  }
};

// Sends the shell's doubts to ranks chosen by their IDs, where all sightings of a particle meet.
std::pair<Route, std::vector<Sighting>> meet(const ParticleShell& shell,
                                             const Communicator& ranks) {
  std::vector<Sighting> sightings;
  std::vector<int> destinations;
  for (const ParticleShell::Doubt& doubt : shell.doubts) {
    const std::int64_t id = shell.particles[doubt.index].id;
    sightings.push_back({id, doubt.place});
    destinations.push_back(static_cast<int>(kernel::hashing::mix(id) % ranks.size()));
  }
  const Route route(destinations, ranks);
  return {route, route.send(sightings)};
}

}  // namespace

ParticleShells::ParticleShells(Universe& universe)
    : universe_(universe),
      find_crossings_(universe.cube.kernel<kernel::CrossingArguments<void>>(
          "solvers/cosmology/cones/crossings.kernel.hpp", "FindCrossings")) {}

bool ParticleShells::is_due(const Cone& cone) {
  return cone.asks_for("Gadget2") &&
         cone.reaches(cone.inner - 2 * margin_of(cone.epoch), cone.outer);
}

double ParticleShells::bytes_for(const Cone& cone, double tracers) {
  if (!is_due(cone)) return 0;
  const ConeSettings& asked = cone.settings;
  const auto images_between = [&](double inner, double outer) {
    const auto cube_of = [&](double radius) {
      return std::pow(std::clamp(radius, asked.nearest, asked.farthest), 3);
    };
    return tracers * 2 * std::numbers::pi / 3 * (1 - asked.cosine_of_opening) *
           (cube_of(outer) - cube_of(inner));
  };
  const double margin = margin_of(cone.epoch);
  // Each record of a file is copied out in turn, and the doubtful are found twice and sent.
  constexpr double each = sizeof(GadgetParticle) + sizeof(GadgetParticle::position);
  constexpr double each_doubtful = 200;
  return each * images_between(cone.inner - margin, cone.outer) +
         each_doubtful * images_between(cone.inner - margin, cone.inner + margin);
}

ParticleShell ParticleShells::find(const Cone& cone, int species) {
  const ConeSettings& asked = cone.settings;
  Passage passage = passage_of(cone, cone.inner, margin_of(cone.epoch));
  passage.nearest = asked.nearest;
  passage.farthest = asked.farthest;
  passage.searched.inner = std::max(passage.searched.inner, asked.nearest);
  passage.searched.outer = std::min(passage.searched.outer, asked.farthest);
  if (asked.cosine_of_opening > -1) passage.least_cosine = asked.cosine_of_opening;
  return search(cone, species, passage);
}

void ParticleShells::settle_doubts(ParticleShell& shell, const Cone& cone, const Cone& next) {
  const Communicator& ranks = universe_.cube.ranks();
  if (!ranks.any(!shell.doubts.empty())) return;

  // The very test with which the next cycle's search will begin. All that pass it are doubtful.
  Passage edge = passage_of(next, next.outer, 2 * margin_of(cone.epoch));
  edge.duration += (cone.epoch.last_step + cone.epoch.step) / 2;
  std::vector<Sighting> inside = meet(search(next, shell.species, edge), ranks).second;
  std::ranges::sort(inside, {}, &Sighting::id);

  const auto [route, doubts] = meet(shell, ranks);
  std::vector<char> answers;
  for (const Sighting& doubt : doubts) {
    answers.push_back(
        std::ranges::any_of(std::ranges::equal_range(inside, doubt.id, {}, &Sighting::id),
                            [&](const Sighting& one) { return one.is_near(doubt); }));
  }
  const std::vector<char> is_inside = route.reply(answers);

  std::size_t kept = 0;
  for (std::size_t i = 0, doubt = 0; i < shell.particles.size(); ++i) {
    const bool is_doubtful = doubt < shell.doubts.size() && shell.doubts[doubt].index == i;
    if (is_doubtful && is_inside[doubt++] != 0) continue;
    shell.particles[kept++] = shell.particles[i];
  }
  shell.particles.resize(kept);
  shell.doubts.clear();
}

std::vector<std::filesystem::path> ParticleShells::write(const ParticleShell& shell,
                                                         const Cone& cone, Ledger& ledger) const {
  const Communicator& ranks = universe_.cube.ranks();
  const std::int64_t total = ranks.sum(std::ssize(shell.particles));
  if (total == 0) return {};
  const auto path = cone.path(ledger.folder(), universe_.species[shell.species].name);
  std::vector<std::filesystem::path> paths = GadgetWriter::paths_for(path, total);
  ledger.claim_all(paths);
  GadgetWriter file(path, gadget_header(universe_, shell.species, cone.epoch.a),
                    std::ssize(shell.particles), ranks);
  file.add(shell.particles);
  file.commit();
  return paths;
}

ParticleShell ParticleShells::search(const Cone& cone, int species, const Passage& passage) {
  Device& device = universe_.cube.device();
  Particles& particles = universe_.species[species].particles;
  const Point vertex = point_of(cone.settings.vertex);
  ParticleShell shell{.species = species};
  std::vector<Point> offsets;
  std::vector<ParticleRun> runs =
      runs_to_search(universe_.cube, particles, vertex, passage, offsets);
  if (runs.empty()) return shell;

  const Buffer<Point> images(device, offsets);
  Buffer<ParticleRun> runs_on_device(device, std::ssize(runs));
  Buffer<int> counts(device, std::ssize(runs));
  Buffer<Crossing> crossings;
  const kernel::Flight flight = flight_of(universe_, universe_.species[species]);
  const auto launch = [&](const std::vector<ParticleRun>& some) {
    const Index room = some.back().place + some.back().room;
    if (room > crossings.size()) crossings = Buffer<Crossing>(device, room + room / 8);
    runs_on_device.upload(some);
    find_crossings_.launch(std::ssize(some),
                           {.particles = particles.arrays(),
                            .phi = universe_.phi.data(),
                            .runs = runs_on_device.data(),
                            .images = images.data(),
                            .crossings = crossings.data(),
                            .counts = counts.data(),
                            .passage = passage,
                            .flight = flight,
                            .vertex = vertex,
                            .length_unit = gadget_length(universe_.settings.model),
                            .speed_unit = gadget_speed,
                            .tracer_factor = universe_.settings.tracer_factors[species]});
  };

  launch(runs);
  const std::vector<int> found = counts.to_host();
  shell.particles.reserve(std::accumulate(found.begin(), found.end(), Index{0}));
  std::vector<Crossing> packed;
  for (std::size_t next = 0; next < runs.size();) {
    std::vector<ParticleRun> some;
    Index room = 0;
    for (; next < runs.size() && room < batch; room += found[next++]) {
      runs[next].place = room;
      runs[next].room = found[next];
      if (found[next] > 0) some.push_back(runs[next]);
    }
    if (some.empty()) break;
    launch(some);
    packed.resize(room);
    crossings.download(packed);
    for (const Crossing& crossing : packed) add_to(shell, crossing);
  }
  return shell;
}

}  // namespace weft::cosmology
