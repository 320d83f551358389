// Takes fields and particles from the device to LATfield2's HDF5 files.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "solvers/cosmology/outputs/snapshots.kernel.hpp"
#include "solvers/cosmology/universe.hpp"

namespace weft::cosmology {

// Averages fields over blocks of cells, on the device.
class BlockMeans {
 public:
  // The blocks are so wide along x and y; cells beyond the last whole one are left out. The cube
  // must outlive it.
  BlockMeans(const grids::Cube& cube, int width);

  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] int blocks() const { return cube_.side() / width_; }
  // What this rank adds to the means of some rows of blocks, from this one on, through these
  // planes.
  void share(const CubeField& field, int first_row, kernel::Span planes, std::span<double> means);

 private:
  const grids::Cube& cube_;
  int width_;
  Kernel<kernel::BlockArguments<void>> sum_blocks_;
};

// These are collective. The second writes the means over cubes of cells, which tile the lattice.
void write_field(const std::filesystem::path& path, const grids::Cube& cube,
                 const std::vector<CubeField*>& components, double redshift);
void write_coarse_field(const std::filesystem::path& path, const grids::Cube& cube,
                        const std::vector<CubeField*>& components, BlockMeans& means,
                        double redshift);
void write_particles(const std::filesystem::path& path, const grids::Cube& cube,
                     const Species& species, double redshift);

}  // namespace weft::cosmology
