#include "solvers/cosmology/cones/sky_maps.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "exchange/route.hpp"
#include "solvers/cosmology/formats/healpix_fits.hpp"
#include "solvers/cosmology/formats/shell_maps.hpp"

namespace weft::cosmology {
namespace {

using kernel::PixelArc;
using kernel::PixelRing;
using kernel::PixelSphere;

// The multiples of the spacing within this cycle's reach, or else the next one beyond it.
std::vector<double> shell_distances(const Cone& cone, int side) {
  const ConeSettings& asked = cone.settings;
  const auto in_shells = [&](double distance) { return distance * side * asked.shell_factor; };
  const double first = std::ceil(in_shells(std::max(cone.maps_inner, asked.nearest)));
  const double last = asked.farthest > cone.maps_outer ? std::floor(in_shells(cone.maps_outer))
                                                       : std::ceil(in_shells(asked.farthest)) - 1;
  std::vector<double> distances;
  for (int i = 0; i <= std::max(last - first, 0.0); ++i) {
    distances.push_back((first + i) / side / asked.shell_factor);
  }
  return distances;
}

// Turns the pole to the cone's direction: about y by its polar angle, then about z by its azimuth.
auto rotation_to(const std::array<double, 3>& direction) {
  const auto [x, y, z] = direction;
  const double across = std::hypot(x, y);
  const double cosine = across > 0 ? x / across : 1, sine = across > 0 ? y / across : 0;
  return decltype(PixelSphere::rotation){
      {{cosine * z, -sine, x}, {sine * z, cosine, y}, {-across, 0, z}}};
}

PixelSphere sphere_at(double distance, const ConeSettings& asked, int side) {
  PixelSphere sphere{.rotation = rotation_to(asked.direction),
                     .radius = distance * side,
                     .nside = asked.least_nside};
  for (int i = 0; i < 3; ++i) sphere.centre[i] = asked.vertex[i] * side;
  const double wanted = asked.pixel_factor * 4 * std::numbers::pi * sphere.radius * sphere.radius;
  while (sphere.nside < asked.most_nside && 12.0 * sphere.nside * sphere.nside <= wanted) {
    sphere.nside *= 2;
  }
  return sphere;
}

int rings_within(int nside, double cosine_of_opening) {
  int rings = 0;
  while (rings < 4 * nside - 1 && PixelRing(nside, rings + 1).cosine >= cosine_of_opening - 1e-14) {
    ++rings;
  }
  return rings;
}

std::int64_t pixels_in(int nside, int rings) {
  const PixelRing last(nside, rings);
  return last.first + last.count;
}

using PixelRanges = std::vector<std::pair<int, int>>;  // The first of each, and its end.

// The pixels of a ring, in order, that lie in an image of this span of an axis. Along the ring that
// coordinate is middle - swing cos(longitude - lowest), so each image holds two arcs. Neighbouring
// ranks cut the ring by the same arithmetic, and so each pixel falls to exactly one.
PixelRanges pixels_within(kernel::Span span, int axis, int side, const PixelSphere& sphere,
                          const PixelRing& ring) {
  if (span.count == side) return {{0, ring.count}};
  const auto& towards = sphere.rotation[axis];
  const double middle = sphere.centre[axis] + sphere.radius * towards[2] * ring.cosine;
  const double swing = sphere.radius * std::hypot(towards[0], towards[1]) * ring.sine;
  // In pixels, and rounded so that adding half a ring to it is exact.
  const double turns = std::atan2(-towards[1], -towards[0]) / PixelRing::turn;
  const double lowest = std::round((turns * ring.count - ring.phase) * 0x1p24) * 0x1p-24;
  // The pixels below a plane are those from the first of these up to the second.
  const auto cuts = [&](int plane) {
    const double depth = middle - plane;
    const double cosine = depth >= swing ? 1 : (depth <= -swing ? -1 : depth / swing);
    const double pixels = std::acos(cosine) / PixelRing::turn * ring.count;
    return std::pair(static_cast<int>(std::ceil(lowest - pixels)),
                     static_cast<int>(std::ceil(lowest + pixels)));
  };

  PixelRanges ranges;
  const auto add = [&](int begin, int end) {
    for (const int shift : {-ring.count, 0, ring.count}) {
      const int from = std::max(begin + shift, 0), to = std::min(end + shift, ring.count);
      if (from < to) ranges.emplace_back(from, to);
    }
  };
  const auto first_image = static_cast<int>(std::floor((middle - swing - 1) / side));
  for (int bottom = first_image * side + span.first; bottom <= middle + swing + 1; bottom += side) {
    const auto low = cuts(bottom), high = cuts(bottom + span.count);
    add(high.first, low.first);
    add(low.second, high.second);
  }
  std::ranges::sort(ranges);
  return ranges;
}

std::vector<PixelArc> arcs_in(kernel::Rod rod, int side, const PixelSphere& sphere, int rings) {
  std::vector<PixelArc> arcs;
  Index place = 0;
  for (int number = 1; number <= rings; ++number) {
    const PixelRing ring(sphere.nside, number);
    const PixelRanges in_y = pixels_within(rod.y, 1, side, sphere, ring);
    const PixelRanges in_z = pixels_within(rod.z, 2, side, sphere, ring);
    for (auto y = in_y.begin(), z = in_z.begin(); y != in_y.end() && z != in_z.end();
         ++(y->second < z->second ? y : z)) {
      const int begin = std::max(y->first, z->first), end = std::min(y->second, z->second);
      if (begin >= end) continue;
      arcs.push_back({place, number, begin, end - begin});
      place += end - begin;
    }
  }
  return arcs;
}

std::vector<FitsCard> cards_of(const Universe& universe, const Cone& cone, double distance) {
  const ConeSettings& asked = cone.settings;
  const double boxsize = universe.settings.model.boxsize;
  const double a = universe.background.advanced(cone.epoch.a, cone.radius - distance);
  std::vector<FitsCard> cards{
      {"DISTANCE", distance * boxsize, "[Mpc/h] comoving radius of the shell"},
      {"REDSHIFT", 1 / a - 1, "at which the light cone has this radius"},
      {"ZFIELD", cone.epoch.redshift(), "redshift of the cycle that gave the values"},
      {"ZOBS", asked.redshift, "redshift of the observer"},
      {"CYCLE", cone.epoch.cycle},
      {"BOXSIZE", boxsize, "[Mpc/h]"},
      {"OPENING", std::acos(asked.cosine_of_opening) * 180 / std::numbers::pi, "[deg] half-angle"}};
  const auto rotation = rotation_to(asked.direction);
  for (int i = 0; i < 3; ++i) {
    cards.push_back({fmt::format("VERTEX{}", i + 1), asked.vertex[i] * boxsize, "[Mpc/h]"});
  }
  for (int i = 0; i < 9; ++i) {
    cards.push_back({fmt::format("ROT{}{}", i / 3 + 1, i % 3 + 1), rotation[i / 3][i % 3],
                     "direction in the box = ROT direction on the map"});
  }
  return cards;
}

}  // namespace

const std::vector<MappedQuantity>& mapped_quantities() {
  // h has no trace, so gevolution leaves out its last component.
  static const std::vector<MappedQuantity> all{
      {"phi", Quantity::phi, {{"phi"}}},
      {"chi", Quantity::chi, {{"chi"}}},
      {"B", Quantity::vector, {{"B1", 1}, {"B2", 2}, {"B3", 4}}},
      {"hij", Quantity::tensor, {{"h11"}, {"h12", 3}, {"h13", 5}, {"h22"}, {"h23", 6}}}};
  return all;
}

SkyMaps::SkyMaps(Universe& universe)
    : universe_(universe),
      sample_pixels_(universe.cube.kernel<kernel::PixelArguments<void>>(
          "solvers/cosmology/cones/pixels.kernel.hpp", "SamplePixels")) {}

double SkyMaps::bytes_for(const Cone& cone, int side) {
  if (!cone.reaches(cone.maps_inner, cone.maps_outer)) return 0;
  const double nside = sphere_at(shell_distances(cone, side).back(), cone.settings, side).nside;
  const double pixels = 6 * nside * nside * (1 - cone.settings.cosine_of_opening);
  double most = 0;
  for (const MappedQuantity& mapped : mapped_quantities()) {
    // A pixel's number and route, and its values on the device, on the host, sent and received.
    const double each = 48 + 5 * sizeof(double) * static_cast<double>(mapped.components.size());
    if (cone.asks_for(mapped.name)) most = std::max(most, each * pixels);
  }
  return most;
}

std::vector<std::filesystem::path> SkyMaps::write(const Cone& cone, const MappedQuantity& mapped,
                                                  const std::vector<CubeField*>& fields,
                                                  Ledger& ledger) {
  const grids::Cube& cube = universe_.cube;
  const Communicator& ranks = cube.ranks();
  const ConeSettings& asked = cone.settings;
  const int components = static_cast<int>(mapped.components.size());

  kernel::PixelArguments<void> arguments{.components = components, .rod = cube.rod()};
  std::vector<std::filesystem::path> paths;
  const auto claim = [&](const std::string& ending) {
    return paths.emplace_back(ledger.claim(cone.path(ledger.folder(), ending)));
  };
  std::vector<ShellMapsWriter> maps;
  std::vector<std::string> columns;
  for (int i = 0; i < components; ++i) {
    arguments.fields[i] = fields[i]->data();
    arguments.staggered[i] = mapped.components[i].staggered;
    columns.push_back(mapped.components[i].name);
    maps.emplace_back(claim(columns.back() + ".map"),
                      ShellMapsHeader{cube.precision(), cube.side(), asked.direction,
                                      universe_.settings.model.boxsize},
                      ranks);
  }

  std::optional<HealpixFitsWriter> fits;
  for (const double distance : shell_distances(cone, cube.side())) {
    arguments.sphere = sphere_at(distance, asked, cube.side());
    const int nside = arguments.sphere.nside;
    const int within = rings_within(nside, asked.cosine_of_opening);
    // gevolution adds the next ring, except in the southern cap.
    const int rings = within + (asked.cosine_of_opening > -2.0 / 3 ? 1 : 0);
    const std::int64_t pixels = pixels_in(nside, rings);
    const std::int64_t first = Blocks{pixels, ranks.size()}.first(ranks.rank());
    const std::vector<double> values = sample(arguments, rings);

    std::vector<double> component(values.size() / components);
    for (int i = 0; i < components; ++i) {
      for (std::size_t j = 0; j < component.size(); ++j) component[j] = values[j * components + i];
      maps[i].add(distance, nside, pixels, first, component);
    }

    // FITS has each shell once, from the cycle that is nearest to the light's passing it.
    if (distance < cone.inner || distance >= cone.outer || distance >= asked.farthest) continue;
    if (!fits) {
      fits.emplace(claim(mapped.name + ".fits"), columns, ranks);
    }
    const std::int64_t seen = pixels_in(nside, std::max(within, 1));
    const std::int64_t mine = std::clamp<std::int64_t>(seen - first, 0, std::ssize(component));
    fits->add(nside, seen, cards_of(universe_, cone, distance), first,
              std::span(values).first(mine * components));
  }
  for (ShellMapsWriter& map : maps) map.commit();
  if (fits) fits->commit();
  return paths;
}

std::vector<double> SkyMaps::sample(kernel::PixelArguments<void> arguments, int rings) {
  const grids::Cube& cube = universe_.cube;
  const int nside = arguments.sphere.nside;
  const Index width = arguments.components;
  const std::vector<PixelArc> arcs = arcs_in(cube.rod(), cube.side(), arguments.sphere, rings);

  const Blocks blocks{pixels_in(nside, rings), cube.ranks().size()};
  std::vector<std::int64_t> pixels;
  std::vector<int> writers;
  for (const PixelArc& arc : arcs) {
    const std::int64_t first = PixelRing(nside, arc.ring).first + arc.first;
    for (std::int64_t pixel = first; pixel < first + arc.count; ++pixel) {
      pixels.push_back(pixel);
      writers.push_back(blocks.rank_of(pixel));
    }
  }

  std::vector<double> values(pixels.size() * width);
  if (!arcs.empty()) {
    if (arcs_.size() < std::ssize(arcs)) arcs_ = {cube.device(), 2 * std::ssize(arcs)};
    if (values_.size() < std::ssize(values)) values_ = {cube.device(), 2 * std::ssize(values)};
    arcs_.upload(arcs);
    arguments.arcs = arcs_.data();
    arguments.arc_count = static_cast<int>(arcs.size());
    arguments.values = values_.data();
    sample_pixels_.launch(std::ssize(pixels), arguments);
    values_.download(values);
  }

  const Route route(writers, cube.ranks());
  pixels = route.send(pixels);
  const std::vector<double> arrived = route.send(values, width);
  const std::int64_t first = blocks.first(cube.ranks().rank());
  values.resize(arrived.size());
  for (Index i = 0; i < std::ssize(pixels); ++i) {
    std::copy_n(&arrived[i * width], width, &values[(pixels[i] - first) * width]);
  }
  return values;
}

}  // namespace weft::cosmology
