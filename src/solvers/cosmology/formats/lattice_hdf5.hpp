// Fields and particles on a periodic cube in the HDF5 files of LATfield2, as gevolution has them.
//
// All of these are collective. Nothing appears at a path until it is whole, though nothing is
// flushed to disk, and a failure to write is a SharedError. A file that is missing, damaged or
// holds a number that is not finite is an InputError that names it. Beyond gevolution's, a file has
// the attribute `redshift`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "formats/grid_values.hpp"
#include "particles/particles.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// The dataset /data of doubles, indexed [z, y, x], whose elements are arrays if there are several
// components. The boxes of all ranks hold each point once.
void write_lattice_field(const std::filesystem::path& path, int side,
                         std::span<const grids::Box> boxes,
                         const std::vector<BoxValues>& components, double redshift,
                         const Communicator& ranks);

struct LatticeShape {
  int side = 0;
  int components = 0;
};

// These two also take floats, and a dataset called /field.
LatticeShape read_lattice_shape(const std::filesystem::path& path, const Communicator& ranks);
// Any boxes. The file must have this side, and as many components as there are sinks.
void read_lattice_field(const std::filesystem::path& path, int side,
                        std::span<const grids::Box> boxes, const std::vector<BoxValues>& sinks,
                        const Communicator& ranks);

// This rank's particles, in the order of the lattice's planes along z. Several ranks may hold
// parts of a plane.
struct ParticleRod {
  int first_plane = 0;
  std::vector<int> plane_starts;  // The first in each plane, and then their count.
  // Gives a range of them. It must not communicate.
  std::function<std::vector<Particle>(std::int64_t begin, std::int64_t end)> range;
};

struct LatticeParticles {
  std::int64_t total = 0;
  double mass = 0;  // Of one.
  bool relativistic = false;
  std::optional<double> redshift;  // gevolution gives none.
};

void write_lattice_particles(const std::filesystem::path& path, const ParticleRod& rod, double mass,
                             bool relativistic, double redshift, const Communicator& ranks);

LatticeParticles describe_lattice_particles(const std::filesystem::path& path,
                                            const Communicator& ranks);
// Any range of the file's particles.
std::vector<Particle> read_lattice_particles(const std::filesystem::path& path, std::int64_t begin,
                                             std::int64_t end, const Communicator& ranks);

}  // namespace weft
