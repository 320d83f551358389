// Owns the objects of the HDF5 library, opens its files, and moves rectangular parts of datasets.
#pragma once

#include <hdf5.h>

#include <algorithm>
#include <cstddef>
#include <exception>
#include <filesystem>
#include <type_traits>
#include <utility>
#include <vector>

#include "grids/blocks/grid.hpp"
#include "ranks/communicator.hpp"

namespace weft::hdf5 {

struct Failure : std::exception {};

// HDF5 reports failure by a negative result.
template <class Result>
Result checked(Result result) {
  if (result < 0) throw Failure();
  return result;
}

class Handle {
 public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

using Lengths = std::vector<hsize_t>;  // The last varies fastest.

inline Handle file_access() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_file_locking(access, false, true));  // Many cluster file systems lack locks.
  return access;
}

// Each rank opens it by itself.
inline Handle open_file(const std::filesystem::path& path) {
  return Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, file_access()));
}

// A few ranks gather the others' values and write them in long runs, and nobody fills the gaps in a
// run by reading it first, which takes locks. The root alone reads HDF5's own records.
inline void share_between(hid_t access, const Communicator& ranks) {
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "collective_buffering", "true");
  MPI_Info_set(hints, "romio_cb_write", "enable");
  MPI_Info_set(hints, "romio_ds_write", "disable");
  const herr_t result = H5Pset_fapl_mpio(access, MPI_Comm_f2c(ranks.handle()), hints);
  MPI_Info_free(&hints);
  checked(result);
  checked(H5Pset_all_coll_metadata_ops(access, true));
  checked(H5Pset_coll_metadata_write(access, true));
}

// Collective, as is making a dataset in it, and closing it.
inline Handle create_file(const std::filesystem::path& path, const Communicator& ranks) {
  const Handle access = file_access();
  // From this version on, HDF5 keeps checksums of its own records.
  checked(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
  if (ranks.size() > 1) share_between(access, ranks);
  return Handle(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
}

inline Handle space_of(const Lengths& lengths) {
  return Handle(H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr));
}

inline Handle create_dataset(hid_t file, const std::string& link, hid_t type,
                             const Lengths& lengths) {
  return Handle(H5Dcreate2(file, link.c_str(), type, space_of(lengths), H5P_DEFAULT, H5P_DEFAULT,
                           H5P_DEFAULT));
}

inline bool holds(hid_t file, const std::string& link) {
  return checked(H5Lexists(file, link.c_str(), H5P_DEFAULT)) > 0;
}

inline Lengths lengths_of(hid_t dataset) {
  const Handle space(H5Dget_space(dataset));
  Lengths lengths(checked(H5Sget_simple_extent_ndims(space)));
  checked(H5Sget_simple_extent_dims(space, lengths.data(), nullptr));
  return lengths;
}

struct Part {
  Lengths start;
  Lengths lengths;
};

inline grids::Box all_of(const grids::Grid& grid) {
  return {{}, {grid.axes[0].points, grid.axes[1].points, grid.axes[2].points}};
}

// Of a dataset that is indexed [z, y, x], or by the last of those.
inline Part part_of(const grids::Box& box, int dimension) {
  Part part;
  for (int axis = dimension - 1; axis >= 0; --axis) {
    part.start.push_back(box.low[axis]);
    part.lengths.push_back(box.size(axis));
  }
  return part;
}

inline hsize_t bytes_of(const Part& part, hid_t type) {
  hsize_t bytes = H5Tget_size(type);
  for (const hsize_t length : part.lengths) bytes *= length;
  return bytes;
}

// Of at most so many bytes, in the order of the part's own values. None is empty.
inline std::vector<Part> pieces_of(const Part& part, hid_t type, hsize_t most_bytes) {
  const hsize_t bytes = bytes_of(part, type);
  if (bytes == 0) return {};
  const auto slowest =
      std::ranges::find_if(part.lengths, [](hsize_t length) { return length > 1; });
  if (bytes <= most_bytes || slowest == part.lengths.end()) return {part};
  const auto axis = slowest - part.lengths.begin();
  Part first = part;
  Part second = part;
  first.lengths[axis] /= 2;
  second.lengths[axis] -= first.lengths[axis];
  second.start[axis] += first.lengths[axis];
  std::vector<Part> pieces = pieces_of(first, type, most_bytes);
  for (Part& piece : pieces_of(second, type, most_bytes)) pieces.push_back(std::move(piece));
  return pieces;
}

inline Handle selection_of(hid_t dataset, const Part& part) {
  Handle in_file(H5Dget_space(dataset));
  checked(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, part.start.data(), nullptr,
                              part.lengths.data(), nullptr));
  return in_file;
}

// Calls H5Dread or H5Dwrite on this rank alone, for at most so many bytes at a time: HDF5's driver
// for MPI counts them in an int.
template <class Transfer, class T>
void transfer_part(Transfer transfer, hid_t dataset, hid_t type, const Part& part, T* data,
                   hsize_t most_bytes = hsize_t{1} << 30) {
  using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
  auto* next = reinterpret_cast<Byte*>(data);
  for (const Part& piece : pieces_of(part, type, most_bytes)) {
    checked(transfer(dataset, type, space_of(piece.lengths), selection_of(dataset, piece),
                     H5P_DEFAULT, next));
    next += bytes_of(piece, type);
  }
}

}  // namespace weft::hdf5
