// A snapshot of a grid as an HDF5 file, for h5py and, through XDMF, for ParaView.
//
// It has the datasets t, x, y and z, as far as the grid has those axes, and one for each field,
// indexed [z, y, x] and then by component, if it has several. All of these are collective.
#pragma once

#include <filesystem>

#include "formats/grid_values.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// Nothing appears at `path` until it is whole. A failure, such as a full disk, is a SharedError.
void write_hdf5_snapshot(const std::filesystem::path& path, const GridSnapshot& snapshot,
                         const Communicator& ranks);

// None if the file is no snapshot. A file that is missing or damaged is an InputError.
std::vector<grids::Axis> read_snapshot_axes(const std::filesystem::path& path,
                                            const Communicator& ranks);
// Any boxes. Returns false if the snapshot has no such component.
bool read_snapshot_field(const std::filesystem::path& path, const std::string& name, int component,
                         std::span<const grids::Box> boxes, const BoxValues& sink,
                         const Communicator& ranks);

// What a name is called in a file, where some characters have a meaning.
inline std::string hdf5_link(const std::string& name) {
  std::string link;
  for (const char c : name) {
    const bool is_special = c == '/' || c == '%' || (c == '.' && link.empty());
    link += !is_special ? std::string(1, c) : (c == '/' ? "%2F" : (c == '%' ? "%25" : "%2E"));
  }
  return link;
}

}  // namespace weft
