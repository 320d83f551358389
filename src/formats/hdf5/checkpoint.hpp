// A file of named values and distributed tables that any number of ranks can write or read.
//
// Every member is collective, and fails on all ranks together. Names are free text, and each name
// holds the last thing written to it. Numbers, texts and small arrays are the same on all ranks. A
// table has one row of doubles for each global id from 0, and a rank passes its rows one after
// another, in the order of its ids, which may be scattered, or none. An array has
// a double for each point of a grid, and a rank passes it in boxes, of any number.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/grid_values.hpp"
#include "ranks/communicator.hpp"

namespace weft {

namespace hdf5 {
class Draft;
}
struct CheckpointFile;

// False in a build without HDF5, where making a writer or a reader is an InputError.
bool has_hdf5();

// Nothing appears at `path`, and no earlier file there is touched, before `commit`.
// A failure, such as a full disk, is a SharedError.
class CheckpointWriter {
 public:
  CheckpointWriter(const std::filesystem::path& path, const Communicator& ranks);
  CheckpointWriter(const CheckpointWriter&) = delete;
  CheckpointWriter& operator=(const CheckpointWriter&) = delete;

  void write_integer(const std::string& name, std::int64_t value);
  void write_real(const std::string& name, double value);
  void write_text(const std::string& name, const std::string& text);
  void write_reals(const std::string& name, std::span<const double> values);
  // Over all ranks, `ids` must hold each of 0, 1, ... exactly once.
  void write_table(const std::string& name, std::span<const std::int64_t> ids,
                   std::int64_t row_length, const std::vector<double>& rows);
  // Over all ranks, `boxes` must hold each point exactly once.
  void write_array(const std::string& name, const grids::Grid& grid,
                   std::span<const grids::Box> boxes, const BoxValues& source);

  // Flushes the file to disk and gives it its name, in one step that a crash cannot split.
  void commit();

 private:
  std::shared_ptr<hdf5::Draft> draft_;
};

struct TableShape {
  std::int64_t rows = 0;
  std::int64_t row_length = 0;
  bool operator==(const TableShape&) const = default;
};

// A file that is missing, cut short, damaged or of a newer format, or that lacks a name that is
// read, is an InputError. Each value is checked against its checksum as it is read.
class CheckpointReader {
 public:
  CheckpointReader(const std::filesystem::path& path, const Communicator& ranks);

  [[nodiscard]] bool has(const std::string& name) const;
  // What follows this prefix, in each name that has it.
  [[nodiscard]] std::vector<std::string> names_after(const std::string& prefix) const;
  [[nodiscard]] std::int64_t read_integer(const std::string& name) const;
  [[nodiscard]] double read_real(const std::string& name) const;
  [[nodiscard]] std::string read_text(const std::string& name) const;
  [[nodiscard]] std::vector<double> read_reals(const std::string& name) const;
  [[nodiscard]] TableShape table_shape(const std::string& name) const;
  // Any rows, in any order; several ranks may ask for the same one.
  [[nodiscard]] std::vector<double> read_table(const std::string& name,
                                               std::span<const std::int64_t> ids) const;
  // Any boxes. Damage may be found only after `sink` has had them.
  void read_array(const std::string& name, std::span<const grids::Box> boxes,
                  const BoxValues& sink) const;

  // Reads everything once, so that a damaged file can be passed over before any of it is used.
  void verify() const;

 private:
  void require(const std::string& name) const;
  template <class T>
  [[nodiscard]] std::vector<T> read_shared(const std::string& name, bool is_single = false) const;

  std::shared_ptr<CheckpointFile> file_;
};

}  // namespace weft
