#include "solvers/cosmology/outputs/lattice_files.hpp"

#include <algorithm>
#include <functional>

#include "solvers/cosmology/formats/lattice_hdf5.hpp"

namespace weft::cosmology {

BlockMeans::BlockMeans(const grids::Cube& cube, int width)
    : cube_(cube),
      width_(width),
      sum_blocks_(cube.kernel<kernel::BlockArguments<void>>(
          "solvers/cosmology/outputs/snapshots.kernel.hpp", "SumBlocks")) {}

void BlockMeans::share(const CubeField& field, int first_plane, int end_plane,
                       std::span<double> means) {
  const auto [first, count] = cube_.slab();
  Buffer<double> sums(cube_.device(), std::ssize(means));
  sum_blocks_.launch(sums.size(), {.field = field.data(),
                                   .width = width_,
                                   .blocks = blocks(),
                                   .first_plane = std::max(first_plane - first, 0),
                                   .end_plane = std::min(end_plane - first, count),
                                   .scale = 1.0 / width_ / width_ / (end_plane - first_plane),
                                   .sums = sums.data()});
  sums.download(means);
}

void write_field(const std::filesystem::path& path, const grids::Cube& cube,
                 const std::vector<CubeField*>& components, double redshift) {
  std::vector<BoxValues> sources;
  sources.reserve(components.size());
  for (const CubeField* component : components)
    sources.emplace_back(std::bind_front(&CubeField::download, component));
  write_lattice_field(path, cube.side(), cube.boxes(), sources, redshift, cube.ranks());
}

// A coarse plane is written by the rank that holds its first fine one. Those that hold the rest
// send it their shares.
void write_coarse_field(const std::filesystem::path& path, const grids::Cube& cube,
                        const std::vector<CubeField*>& components, BlockMeans& means,
                        double redshift) {
  const int width = means.width();
  const int side = means.blocks();
  const std::size_t points = static_cast<std::size_t>(side) * side;
  const auto [first, count] = cube.slab();
  std::vector<grids::Box> planes;
  for (int z = (first + width - 1) / width; z * width < first + count; ++z) {
    planes.push_back({{0, 0, z}, {side, side, z + 1}});
  }
  const int shared = first / width * width;
  std::vector<int> destinations;
  if (count > 0 && shared < first) destinations.push_back(cube.planes().rank_of(shared));
  const Route route(destinations, cube.ranks());

  std::vector<BoxValues> sources;
  for (const CubeField* component : components) {
    std::vector<double> sent(points * destinations.size());
    if (!sent.empty()) means.share(*component, shared, shared + width, sent);
    sources.emplace_back([&, component, arrived = route.send(sent, points)](
                             const grids::Box& plane, std::span<double> values) {
      means.share(*component, plane.low[2] * width, plane.high[2] * width, values);
      if (plane.low[2] != planes.back().low[2]) return;
      for (std::size_t i = 0; i < arrived.size(); ++i) values[i % points] += arrived[i];
    });
  }
  write_lattice_field(path, side, planes, sources, redshift, cube.ranks());
}

void write_particles(const std::filesystem::path& path, const grids::Cube& cube,
                     const Species& species, double redshift) {
  const Particles& particles = species.particles;
  write_lattice_particles(
      path, {particles.plane_starts().to_host(), std::bind_front(&Particles::download, &particles)},
      species.mass(), species.neutrino.has_value(), redshift, cube.ranks());
}

}  // namespace weft::cosmology
