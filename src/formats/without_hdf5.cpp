// Takes the place of all that needs HDF5 in a build without it, where no such file can be opened.
#include "base/errors.hpp"
#include "formats/hdf5/checkpoint.hpp"
#include "formats/hdf5/grid_hdf5.hpp"
#include "formats/hdf5/hdf5_session.hpp"
#include "formats/tables/array_file.hpp"

namespace weft {
namespace {

[[noreturn]] void refuse(const std::filesystem::path& path = {}) {
  throw InputError({.file = path.string()}, "this weft was built without checkpoints",
                   "use a build with MPI and HDF5");
}

}  // namespace

std::unique_ptr<ArrayFile> open_hdf5(const std::filesystem::path& path, const std::string&) {
  throw InputError({.file = path.string()}, "this weft was built without HDF5",
                   "save the array as .npy, or use a build with MPI and HDF5");
}

void keep_hdf5_open() {}

bool has_hdf5() { return false; }

CheckpointWriter::CheckpointWriter(const std::filesystem::path& path, const Communicator&) {
  refuse(path);
}
void CheckpointWriter::write_integer(const std::string&, std::int64_t) { refuse(); }
void CheckpointWriter::write_real(const std::string&, double) { refuse(); }
void CheckpointWriter::write_text(const std::string&, const std::string&) { refuse(); }
void CheckpointWriter::write_reals(const std::string&, std::span<const double>) { refuse(); }
void CheckpointWriter::write_table(const std::string&, std::span<const std::int64_t>, std::int64_t,
                                   const std::vector<double>&) {
  refuse();
}
void CheckpointWriter::write_array(const std::string&, const grids::Grid&,
                                   std::span<const grids::Box>, const BoxValues&) {
  refuse();
}
void CheckpointWriter::commit() { refuse(); }

CheckpointReader::CheckpointReader(const std::filesystem::path& path, const Communicator&) {
  refuse(path);
}
bool CheckpointReader::has(const std::string&) const { refuse(); }
std::vector<std::string> CheckpointReader::names_after(const std::string&) const { refuse(); }
std::int64_t CheckpointReader::read_integer(const std::string&) const { refuse(); }
double CheckpointReader::read_real(const std::string&) const { refuse(); }
std::string CheckpointReader::read_text(const std::string&) const { refuse(); }
std::vector<double> CheckpointReader::read_reals(const std::string&) const { refuse(); }
TableShape CheckpointReader::table_shape(const std::string&) const { refuse(); }
std::vector<double> CheckpointReader::read_table(const std::string&,
                                                 std::span<const std::int64_t>) const {
  refuse();
}
void CheckpointReader::read_array(const std::string&, std::span<const grids::Box>,
                                  const BoxValues&) const {
  refuse();
}
void CheckpointReader::verify() const { refuse(); }

void write_hdf5_snapshot(const std::filesystem::path& path, const GridSnapshot&,
                         const Communicator&) {
  refuse(path);
}
std::vector<grids::Axis> read_snapshot_axes(const std::filesystem::path& path,
                                            const Communicator&) {
  refuse(path);
}
bool read_snapshot_field(const std::filesystem::path& path, const std::string&, int,
                         std::span<const grids::Box>, const BoxValues&, const Communicator&) {
  refuse(path);
}

}  // namespace weft
