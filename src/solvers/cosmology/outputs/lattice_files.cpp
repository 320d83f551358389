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

void BlockMeans::share(const CubeField& field, int first_row, kernel::Span planes,
                       std::span<double> means) {
  const auto [y, z] = cube_.rod();
  Buffer<double> sums(cube_.device(), std::ssize(means));
  sum_blocks_.launch(sums.size(), {.field = field.data(),
                                   .width = width_,
                                   .blocks = blocks(),
                                   .first_row = first_row * width_ - y.first,
                                   .first_plane = std::max(planes.first - z.first, 0),
                                   .end_plane = std::min(planes.end() - z.first, z.count),
                                   .rows = y.count,
                                   .scale = 1.0 / width_ / width_ / planes.count,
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

// A coarse row is written by the rank that holds its first fine one. Those that hold the rest send
// it their shares.
void write_coarse_field(const std::filesystem::path& path, const grids::Cube& cube,
                        const std::vector<CubeField*>& components, BlockMeans& means,
                        double redshift) {
  const int width = means.width();
  const int side = means.blocks();
  const auto next_block = [&](int index) { return (index + width - 1) / width; };
  const auto [y, z] = cube.rod();
  const int first_row = y.first / width, own_row = next_block(y.first),
            end_row = next_block(y.end());

  std::vector<grids::Box> own;
  std::vector<grids::Box> shared;
  std::vector<std::array<int, 2>> rows;
  std::vector<int> destinations;
  for (int plane = z.first / width; plane < next_block(z.end()); ++plane) {
    const int cut = z.holds(plane * width) ? own_row : end_row;
    if (cut < end_row) own.push_back({{0, cut, plane}, {side, end_row, plane + 1}});
    if (cut > first_row) shared.push_back({{0, first_row, plane}, {side, cut, plane + 1}});
    for (int row = first_row; row < cut; ++row) {
      rows.push_back({row, plane});
      destinations.push_back(cube.rods().rank_of(row * width, plane * width));
    }
  }
  const Route route(destinations, cube.ranks());
  rows = route.send(rows);

  std::vector<BoxValues> sources;
  for (const CubeField* component : components) {
    const auto share = [&, component](const grids::Box& box, std::span<double> values) {
      means.share(*component, box.low[1], {box.low[2] * width, width}, values);
    };
    std::vector<double> sent;
    for (const grids::Box& box : shared) {
      sent.resize(sent.size() + box.count());
      share(box, std::span(sent).last(box.count()));
    }
    sources.emplace_back([&, share, arrived = route.send(sent, side)](const grids::Box& box,
                                                                      std::span<double> values) {
      share(box, values);
      for (Index i = 0; i < std::ssize(rows); ++i) {
        const auto [row, plane] = rows[i];
        for (int x = 0; x < side && plane == box.low[2]; ++x)
          values[Index{row - box.low[1]} * side + x] += arrived[i * side + x];
      }
    });
  }
  write_lattice_field(path, side, own, sources, redshift, cube.ranks());
}

void write_particles(const std::filesystem::path& path, const grids::Cube& cube,
                     const Species& species, double redshift) {
  const Particles& particles = species.particles;
  write_lattice_particles(path,
                          {cube.rod().z.first, particles.plane_starts().to_host(),
                           std::bind_front(&Particles::download, &particles)},
                          species.mass(), species.neutrino.has_value(), redshift, cube.ranks());
}

}  // namespace weft::cosmology
