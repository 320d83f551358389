// Each name is a two-dimensional dataset under /values, with its rows in the order of their ids,
// and has a checksum for each row under /checksums. What all ranks share is a single row.
// Ranks trade rows so that each reads or writes one contiguous block of the file.
// An array has three dimensions instead, z, y and x, and one checksum.
#include "formats/hdf5/checkpoint.hpp"

#include <fmt/format.h>
#include <hdf5.h>
#include <xxhash.h>

#include <algorithm>
#include <exception>
#include <numeric>
#include <optional>
#include <utility>

#include "base/errors.hpp"
#include "exchange/route.hpp"
#include "formats/files/files.hpp"
#include "formats/hdf5/checkpoint_arrays.hpp"
#include "formats/hdf5/grid_hdf5.hpp"

namespace weft {
namespace {

constexpr std::int64_t format_version = 1;
constexpr const char* version_name = "format_version";
constexpr const char* fix_for_damage = "use an earlier checkpoint, or start the run again";

using hdf5::checked;
using hdf5::Handle;

template <class T>
hid_t type_of() {
  if constexpr (std::is_same_v<T, double>) return H5T_NATIVE_DOUBLE;
  if constexpr (std::is_same_v<T, std::int64_t>) return H5T_NATIVE_INT64;
  if constexpr (std::is_same_v<T, std::uint64_t>) return H5T_NATIVE_UINT64;
  return H5T_NATIVE_UCHAR;
}

TableShape shape_of(hid_t dataset) {
  const Handle space(H5Dget_space(dataset));
  if (H5Sget_simple_extent_ndims(space) != 2) throw hdf5::Failure();
  std::array<hsize_t, 2> extents{};
  checked(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  return {static_cast<std::int64_t>(extents[0]), static_cast<std::int64_t>(extents[1])};
}

// Calls H5Dread or H5Dwrite on `count` whole rows.
template <class Transfer, class T>
void transfer_rows(Transfer transfer, hid_t dataset, hsize_t first, hsize_t count, T* data) {
  const auto length = static_cast<hsize_t>(shape_of(dataset).row_length);
  if (count * length == 0) return;
  hdf5::transfer_part(transfer, dataset, type_of<std::remove_const_t<T>>(),
                      {{first, 0}, {count, length}}, data);
}

// Seeded by the id, so that a row in the wrong place is caught too.
template <class T>
std::vector<std::uint64_t> checksums(std::span<const T> rows, std::int64_t first,
                                     std::int64_t count) {
  std::vector<std::uint64_t> sums(count);
  for (std::int64_t i = 0; i < count; ++i) {
    const std::size_t length = rows.size() / count;
    sums[i] = XXH3_64bits_withSeed(rows.data() + i * length, length * sizeof(T), first + i);
  }
  return sums;
}

Route route_to_blocks(std::span<const std::int64_t> ids, const Blocks& blocks,
                      const Communicator& ranks) {
  std::vector<int> destinations;
  destinations.reserve(ids.size());
  for (const std::int64_t id : ids) destinations.push_back(blocks.rank_of(id));
  return {destinations, ranks};
}

bool all_below(std::span<const std::int64_t> ids, std::int64_t end) {
  return std::ranges::all_of(ids, [&](std::int64_t id) { return id >= 0 && id < end; });
}

}  // namespace

// An open file. Every member is collective.
class CheckpointFile {
 public:
  enum class Mode : std::uint8_t { read, write };

  CheckpointFile(std::filesystem::path path, Mode mode, const Communicator& group)
      : ranks(group), path_(std::move(path)), mode_(mode) {
    attempt([&] {
      if (mode == Mode::read) {
        file_.emplace(hdf5::open_file(path_));
        return;
      }
      file_.emplace(hdf5::create_file(draft_of(path_), ranks));
      for (const char* name : {"values", "checksums"}) {
        const Handle created(H5Gcreate2(*file_, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
      }
    });
  }
  CheckpointFile(const CheckpointFile&) = delete;
  CheckpointFile& operator=(const CheckpointFile&) = delete;
  ~CheckpointFile() {
    // Closing waits for the other ranks, which an exception may not have reached.
    const bool may_hang =
        mode_ == Mode::write && ranks.size() > 1 && std::uncaught_exceptions() > 0;
    if (file_ && may_hang) file_->release();
  }

  const Communicator ranks;

  [[nodiscard]] bool has(const std::string& name) const {
    bool found = false;
    attempt([&] { found = checked(H5Lexists(*file_, values(name).c_str(), H5P_DEFAULT)) > 0; });
    return found;
  }

  void require(const std::string& name) const {
    if (!has(name)) refuse(fmt::format("the checkpoint has no '{}'", name), fix_for_mismatch);
  }

  [[nodiscard]] TableShape shape(const std::string& name) const {
    require(name);
    TableShape result;
    attempt([&] { result = shape_of(open(values(name))); });
    return result;
  }

  template <class T>
  void write_block(const std::string& name, TableShape shape, std::int64_t first,
                   std::int64_t count, std::span<const T> rows) {
    make_room(name, shape.rows * (shape.row_length * sizeof(T) + sizeof(std::uint64_t)));
    attempt([&] {
      const Handle data = create(values(name), type_of<T>(), shape);
      const Handle guard = create(sums(name), type_of<std::uint64_t>(), {shape.rows, 1});
      transfer_rows(H5Dwrite, data, first, count, rows.data());
      transfer_rows(H5Dwrite, guard, first, count, checksums(rows, first, count).data());
    });
  }

  template <class T>
  void write_shared(const std::string& name, std::span<const T> row) {
    write_block(name, {1, std::ssize(row)}, 0, ranks.is_root() ? 1 : 0, row);
  }

  template <class T>
  [[nodiscard]] std::vector<T> read_block(const std::string& name, std::int64_t first,
                                          std::int64_t count) const {
    std::vector<T> rows;
    attempt([&] {
      const Handle data = open(values(name));
      if (!holds<T>(data)) refuse(fmt::format("'{}' is of another type", name), fix_for_mismatch);
      rows = read_checked<T>(data, open(sums(name)), first, count);
    });
    return rows;
  }

  template <class T>
  [[nodiscard]] std::vector<T> read_shared(const std::string& name, bool is_single = false) const {
    const TableShape found = shape(name);
    if (found.rows != 1 || (is_single && found.row_length != 1)) {
      refuse(fmt::format("'{}' is of another shape", name), fix_for_mismatch);
    }
    return read_block<T>(name, 0, 1);
  }

  void write_array(const std::string& name, const grids::Grid& grid,
                   std::span<const grids::Box> boxes, const BoxValues& source) {
    make_room(name, grid.points() * sizeof(double));
    std::uint64_t sum = 0;
    attempt([&] {
      const Handle data = hdf5::create_dataset(*file_, values(name), H5T_NATIVE_DOUBLE,
                                               hdf5::part_of(hdf5::all_of(grid), 3).lengths);
      sum = hdf5::transfer_boxes(data, boxes, source, {});
    });
    sum = sum_over_ranks(sum);
    attempt([&] {
      const Handle guard = create(sums(name), H5T_NATIVE_UINT64, {1, 1});
      transfer_rows(H5Dwrite, guard, 0, ranks.is_root() ? 1 : 0, &sum);
    });
  }

  void read_array(const std::string& name, std::span<const grids::Box> boxes,
                  const BoxValues& sink) const {
    require(name);
    if (!read_boxes(hdf5_link(name), boxes, sink)) verify_array(hdf5_link(name));
  }

  [[nodiscard]] std::vector<std::string> links() const {
    std::vector<std::string> links;
    attempt([&] {
      const Handle group(H5Gopen2(*file_, "values", H5P_DEFAULT));
      const auto add = [](hid_t, const char* link, const H5L_info_t*, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(link);
        return 0;
      };
      checked(H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add, &links));
    });
    return links;
  }

  void verify() const {
    const std::vector<std::string> all = links();
    std::vector<std::string> arrays;
    attempt([&] {
      for (const std::string& link : all) {
        const Handle data = open("values/" + link);
        if (hdf5::lengths_of(data).size() == 3) {
          arrays.push_back(link);
          continue;
        }
        const Handle guard = open("checksums/" + link);
        const Blocks blocks{shape_of(data).rows, ranks.size()};
        const std::int64_t first = blocks.first(ranks.rank());
        const std::int64_t count = blocks.first(ranks.rank() + 1) - first;
        if (holds<double>(data)) {
          read_checked<double>(data, guard, first, count);
        } else if (holds<std::int64_t>(data)) {
          read_checked<std::int64_t>(data, guard, first, count);
        } else {
          read_checked<char>(data, guard, first, count);
        }
      }
    });
    for (const std::string& link : arrays) verify_array(link);
  }

  void close() {
    // With several ranks, only a flush makes each one's writes reach the disk.
    attempt([&] { checked(H5Fflush(*file_, H5F_SCOPE_GLOBAL)); });
    attempt([&] { checked(H5Fclose(file_->release())); });
  }

  [[noreturn]] void refuse(const std::string& problem, const std::string& fix) const {
    throw InputError({.file = path_.string()}, problem, fix);
  }

  static constexpr const char* fix_for_mismatch = "use a checkpoint that was written for this case";

 private:
  static std::string values(const std::string& name) { return "values/" + hdf5_link(name); }
  static std::string sums(const std::string& name) { return "checksums/" + hdf5_link(name); }

  // HDF5's collective calls fail on all ranks or none, so they may come first in `work`.
  void attempt(const std::function<void()>& work) const {
    ranks.together([&] {
      try {
        work();
      } catch (const hdf5::Failure&) {
        if (mode_ == Mode::read) refuse("the checkpoint is cut short or damaged", fix_for_damage);
        throw SharedError(
            fmt::format("cannot write {}: check that its folder exists, and that the disk has room",
                        path_.string()));
      }
    });
  }

  [[nodiscard]] Handle open(const std::string& link) const {
    Handle dataset(H5Dopen2(*file_, link.c_str(), H5P_DEFAULT));
    hdf5::require_within_file(dataset, *file_);
    return dataset;
  }

  [[nodiscard]] Handle create(const std::string& link, hid_t type, TableShape shape) const {
    return hdf5::create_dataset(
        *file_, link, type,
        {static_cast<hsize_t>(shape.rows), static_cast<hsize_t>(shape.row_length)});
  }

  void make_room(const std::string& name, std::size_t bytes) {
    // Once a write has failed, HDF5 cannot close the file. So a full disk is found beforehand, with
    // some room to spare for HDF5's own records.
    reserved_ += static_cast<std::int64_t>(bytes) + 4096;
    attempt([&] {
      if (ranks.is_root()) reserve_draft(path_, reserved_);
    });
    if (!has(name)) return;
    attempt([&] {
      checked(H5Ldelete(*file_, values(name).c_str(), H5P_DEFAULT));
      checked(H5Ldelete(*file_, sums(name).c_str(), H5P_DEFAULT));
    });
  }

  [[nodiscard]] std::uint64_t sum_over_ranks(std::uint64_t own) const {
    const std::vector all = ranks.gather_to_all<std::uint64_t>({&own, 1});
    return std::accumulate(all.begin(), all.end(), std::uint64_t{0});
  }

  // Whether these boxes, over all ranks, are the whole array as it was written.
  [[nodiscard]] bool read_boxes(const std::string& link, std::span<const grids::Box> boxes,
                                const BoxValues& sink) const {
    std::uint64_t own = 0;
    std::uint64_t stored = 0;
    attempt([&] {
      own = hdf5::transfer_boxes(open("values/" + link), boxes, {}, sink);
      hdf5::transfer_part(H5Dread, open("checksums/" + link), H5T_NATIVE_UINT64, {{0, 0}, {1, 1}},
                          &stored);
    });
    return sum_over_ranks(own) == stored;
  }

  void verify_array(const std::string& link) const {
    std::vector<grids::Box> boxes;
    attempt([&] { boxes = hdf5::share_of(hdf5::lengths_of(open("values/" + link)), ranks); });
    if (!read_boxes(link, boxes, {})) attempt([] { throw hdf5::Failure(); });
  }

  template <class T>
  static bool holds(hid_t dataset) {
    return checked(H5Tequal(Handle(H5Dget_type(dataset)), type_of<T>())) > 0;
  }

  template <class T>
  static std::vector<T> read_checked(hid_t data, hid_t guard, std::int64_t first,
                                     std::int64_t count) {
    if (!holds<T>(data) || shape_of(guard) != TableShape{shape_of(data).rows, 1})
      throw hdf5::Failure();
    std::vector<T> rows(count * shape_of(data).row_length);
    std::vector<std::uint64_t> stored(count);
    transfer_rows(H5Dread, data, first, count, rows.data());
    transfer_rows(H5Dread, guard, first, count, stored.data());
    if (stored != checksums<T>(rows, first, count)) throw hdf5::Failure();
    return rows;
  }

  std::filesystem::path path_;
  Mode mode_;
  std::int64_t reserved_ = 16384;
  std::optional<Handle> file_;
};

bool has_hdf5() { return true; }

CheckpointWriter::CheckpointWriter(std::filesystem::path path, const Communicator& ranks)
    : path_(std::move(path)),
      file_(std::make_unique<CheckpointFile>(path_, CheckpointFile::Mode::write, ranks)) {
  write_integer(version_name, format_version);
}

CheckpointWriter::~CheckpointWriter() {
  std::error_code ignored;
  if (file_ && file_->ranks.is_root()) std::filesystem::remove(draft_of(path_), ignored);
}

void CheckpointWriter::write_integer(const std::string& name, std::int64_t value) {
  file_->write_shared<std::int64_t>(name, {&value, 1});
}

void CheckpointWriter::write_real(const std::string& name, double value) {
  write_reals(name, {&value, 1});
}

void CheckpointWriter::write_text(const std::string& name, const std::string& text) {
  file_->write_shared<char>(name, text);
}

void CheckpointWriter::write_reals(const std::string& name, std::span<const double> values) {
  file_->write_shared(name, values);
}

void CheckpointWriter::write_table(const std::string& name, std::span<const std::int64_t> ids,
                                   std::int64_t row_length, const std::vector<double>& rows) {
  const Communicator& ranks = file_->ranks;
  const auto require = [&](bool holds) {
    if (ranks.any(!holds)) throw SharedError("table '" + name + "' lacks one row for each id");
  };
  const Blocks blocks{ranks.sum(std::ssize(ids)), ranks.size()};
  require(all_below(ids, blocks.total) && std::ssize(rows) == std::ssize(ids) * row_length);

  const Route route = route_to_blocks(ids, blocks, ranks);
  const std::vector arrived_ids = route.send(std::vector(ids.begin(), ids.end()));
  const std::vector arrived = route.send(rows, row_length);
  const std::int64_t first = blocks.first(ranks.rank());
  const std::int64_t count = blocks.first(ranks.rank() + 1) - first;
  std::vector<double> block(count * row_length);
  std::vector<int> copies(count);
  for (std::size_t i = 0; i < arrived_ids.size(); ++i) {
    const std::int64_t row = arrived_ids[i] - first;
    std::copy_n(arrived.data() + i * row_length, row_length, block.data() + row * row_length);
    ++copies[row];
  }
  require(std::ranges::count(copies, 1) == count);
  file_->write_block<double>(name, {blocks.total, row_length}, first, count, block);
}

void CheckpointWriter::write_array(const std::string& name, const grids::Grid& grid,
                                   std::span<const grids::Box> boxes, const BoxValues& source) {
  file_->write_array(name, grid, boxes, source);
}

void CheckpointWriter::commit() {
  file_->close();
  file_->ranks.together([&] {
    if (file_->ranks.is_root()) publish_draft(path_);
  });
  file_.reset();
}

CheckpointReader::CheckpointReader(const std::filesystem::path& path, const Communicator& ranks) {
  // HDF5 would not say why a file cannot be opened.
  ranks.together([&] { const MappedFile readable(path); });
  file_ = std::make_unique<CheckpointFile>(path, CheckpointFile::Mode::read, ranks);
  if (const std::int64_t version = read_integer(version_name); version > format_version) {
    file_->refuse(fmt::format("the checkpoint has format version {}, but this weft reads up to {}",
                              version, format_version),
                  "use the newer weft that wrote it");
  }
}

CheckpointReader::~CheckpointReader() = default;

bool CheckpointReader::has(const std::string& name) const { return file_->has(name); }

std::vector<std::string> CheckpointReader::names_after(const std::string& prefix) const {
  std::vector<std::string> names;
  for (const std::string& link : file_->links()) {
    if (link.starts_with(prefix)) names.push_back(link.substr(prefix.size()));
  }
  return names;
}

std::int64_t CheckpointReader::read_integer(const std::string& name) const {
  return file_->read_shared<std::int64_t>(name, true).front();
}

double CheckpointReader::read_real(const std::string& name) const {
  return file_->read_shared<double>(name, true).front();
}

std::string CheckpointReader::read_text(const std::string& name) const {
  const std::vector<char> text = file_->read_shared<char>(name);
  return {text.begin(), text.end()};
}

std::vector<double> CheckpointReader::read_reals(const std::string& name) const {
  return file_->read_shared<double>(name);
}

TableShape CheckpointReader::table_shape(const std::string& name) const {
  return file_->shape(name);
}

std::vector<double> CheckpointReader::read_table(const std::string& name,
                                                 std::span<const std::int64_t> ids) const {
  const Communicator& ranks = file_->ranks;
  const auto [rows, length] = table_shape(name);
  if (ranks.any(!all_below(ids, rows))) {
    file_->refuse(fmt::format("'{}' has only {} rows", name, rows),
                  CheckpointFile::fix_for_mismatch);
  }
  const Blocks blocks{rows, ranks.size()};
  const Route route = route_to_blocks(ids, blocks, ranks);
  const std::vector wanted = route.send(std::vector(ids.begin(), ids.end()));

  const std::int64_t first = blocks.first(ranks.rank());
  std::vector<double> answers(wanted.size() * length);
  {
    const std::vector block =
        file_->read_block<double>(name, first, blocks.first(ranks.rank() + 1) - first);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      std::copy_n(block.data() + (wanted[i] - first) * length, length, answers.data() + i * length);
    }
  }
  return route.reply(answers, length);
}

void CheckpointReader::read_array(const std::string& name, std::span<const grids::Box> boxes,
                                  const BoxValues& sink) const {
  file_->read_array(name, boxes, sink);
}

void CheckpointReader::verify() const { file_->verify(); }

}  // namespace weft
