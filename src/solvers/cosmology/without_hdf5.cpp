// Takes the place of formats/lattice_hdf5.cpp in a build without HDF5.
#include "base/errors.hpp"
#include "solvers/cosmology/formats/lattice_hdf5.hpp"

namespace weft {
namespace {

[[noreturn]] void refuse_lattice(const std::filesystem::path& path) {
  throw InputError({.file = path.string()}, "this weft was built without HDF5",
                   "use Gadget-2 files, or a build with MPI and HDF5");
}

}  // namespace

void write_lattice_field(const std::filesystem::path& path, int, std::span<const grids::Box>,
                         const std::vector<BoxValues>&, double, const Communicator&) {
  refuse_lattice(path);
}
LatticeShape read_lattice_shape(const std::filesystem::path& path, const Communicator&) {
  refuse_lattice(path);
}
void read_lattice_field(const std::filesystem::path& path, int, std::span<const grids::Box>,
                        const std::vector<BoxValues>&, const Communicator&) {
  refuse_lattice(path);
}
void write_lattice_particles(const std::filesystem::path& path, const ParticleRod&, double, bool,
                             double, const Communicator&) {
  refuse_lattice(path);
}
LatticeParticles describe_lattice_particles(const std::filesystem::path& path,
                                            const Communicator&) {
  refuse_lattice(path);
}
std::vector<Particle> read_lattice_particles(const std::filesystem::path& path, std::int64_t,
                                             std::int64_t,

                                             const Communicator&) {
  refuse_lattice(path);
}

}  // namespace weft
