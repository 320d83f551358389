// Each name is a two-dimensional dataset under /values, with its rows in the order of their ids,
// and has a checksum for each row under /checksums. What all ranks share is a single row.
// Ranks trade rows so that each reads or writes one contiguous block of the file.
// An array has three dimensions instead, z, y and x, and one checksum.
#include "formats/hdf5/checkpoint.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "exchange/route.hpp"
#include "formats/hdf5/grid_hdf5.hpp"
#include "formats/hdf5/hdf5_files.hpp"
#include "grids/blocks/block.hpp"

namespace weft {

// One that is open for reading.
struct CheckpointFile {
  std::filesystem::path path;
  Communicator ranks;
  std::optional<hdf5::Handle> handle;

  [[noreturn]] void refuse(
      const std::string& problem,
      const char* fix = "use a checkpoint that was written for this case") const {
    throw InputError({.file = path.string()}, problem, fix);
  }

  // Collective. All calls of HDF5 belong in such work.
  void attempt(const std::function<void()>& work) const {
    ranks.together([&] {
      try {
        work();
      } catch (const hdf5::Failure&) {
        refuse("the checkpoint is cut short or damaged",
               "use an earlier checkpoint, or start the run again");
      }
    });
  }

  // Nothing in it is compressed, so a dataset's lengths must not promise more than the file holds.
  [[nodiscard]] hdf5::Handle open(const std::string& link) const {
    hdf5::Handle dataset(H5Dopen2(*handle, link.c_str(), H5P_DEFAULT));
    hsize_t size = 0;
    hdf5::checked(H5Fget_filesize(*handle, &size));
    long double bytes = H5Tget_size(hdf5::Handle(H5Dget_type(dataset)));
    for (const hsize_t length : hdf5::lengths_of(dataset)) {
      if (length > size) throw hdf5::Failure();
      bytes *= length;
    }
    if (bytes > size) throw hdf5::Failure();
    return dataset;
  }
};

namespace {

using hdf5::checked;
using hdf5::Handle;
using hdf5::Lengths;

constexpr std::int64_t format_version = 1;
constexpr const char* version_name = "format_version";

std::string values_of(const std::string& name) { return "values/" + hdf5_link(name); }
std::string sums_of(const std::string& name) { return "checksums/" + hdf5_link(name); }

template <class T>
hid_t type_of() {
  if constexpr (std::is_same_v<T, double>) return H5T_NATIVE_DOUBLE;
  if constexpr (std::is_same_v<T, std::int64_t>) return H5T_NATIVE_INT64;
  if constexpr (std::is_same_v<T, std::uint64_t>) return H5T_NATIVE_UINT64;
  return H5T_NATIVE_UCHAR;
}

template <class T>
bool is_of_type(hid_t dataset) {
  return checked(H5Tequal(Handle(H5Dget_type(dataset)), type_of<T>())) > 0;
}

TableShape shape_of(hid_t dataset) {
  const Lengths lengths = hdf5::lengths_of(dataset);
  if (lengths.size() != 2) throw hdf5::Failure();
  return {static_cast<std::int64_t>(lengths[0]), static_cast<std::int64_t>(lengths[1])};
}

hdf5::Part whole_rows(hid_t dataset, hsize_t first, hsize_t count) {
  return {{first, 0}, {count, static_cast<hsize_t>(shape_of(dataset).row_length)}};
}

// Calls H5Dread or H5Dwrite, on this rank alone.
template <class Transfer, class T>
void transfer_rows(Transfer transfer, hid_t dataset, hsize_t first, hsize_t count, T* data) {
  hdf5::transfer_part(transfer, dataset, type_of<std::remove_const_t<T>>(),
                      whole_rows(dataset, first, count), data);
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

// The sum of its points' checksums, whose total is the same however an array is cut into boxes.
std::uint64_t checksum_of(const grids::Box& box, std::span<const double> values,
                          const Lengths& lengths) {
  std::uint64_t sum = 0;
  for (Index row = 0; row < box.count() / box.size(0); ++row) {
    const hsize_t z = box.low[2] + row / box.size(1);
    const hsize_t first = (z * lengths[1] + box.low[1] + row % box.size(1)) * lengths[2];
    for (int i = 0; i < box.size(0); ++i) {
      sum += XXH3_64bits_withSeed(&values[row * box.size(0) + i], sizeof(double),
                                  first + box.low[0] + i);
    }
  }
  return sum;
}

// One rank's boxes, when all read an array between them.
std::vector<grids::Box> share_of(const Lengths& lengths, const Communicator& ranks) {
  grids::Grid grid{.dimension = 3};
  for (int axis = 0; axis < 3; ++axis) grid.axes[axis].points = static_cast<int>(lengths[2 - axis]);
  const std::vector<grids::Box> all = grids::Block(grid, decompose(grid, 1), 0).slabs();
  const Blocks blocks{std::ssize(all), ranks.size()};
  return {all.begin() + blocks.first(ranks.rank()), all.begin() + blocks.first(ranks.rank() + 1)};
}

std::uint64_t sum_over_ranks(std::uint64_t own, const Communicator& ranks) {
  const std::vector all = ranks.gather_to_all<std::uint64_t>({&own, 1});
  return std::accumulate(all.begin(), all.end(), std::uint64_t{0});
}

// With some to spare for HDF5's own records. What the name held before goes.
void make_room(hdf5::Draft& draft, const std::string& name, std::size_t bytes) {
  draft.reserve_more(static_cast<std::int64_t>(bytes) + 4096);
  draft.attempt([&] {
    if (!hdf5::holds(draft.file(), values_of(name))) return;
    checked(H5Ldelete(draft.file(), values_of(name).c_str(), H5P_DEFAULT));
    checked(H5Ldelete(draft.file(), sums_of(name).c_str(), H5P_DEFAULT));
  });
}

struct Stored {
  hid_t values = H5I_INVALID_HID;
  hid_t checksums = H5I_INVALID_HID;
};

template <class T>
Stored add_table(hdf5::Draft& draft, const std::string& name, hsize_t rows, hsize_t length) {
  make_room(draft, name, rows * (length * sizeof(T) + sizeof(std::uint64_t)));
  Stored table;
  draft.attempt([&] {
    table = {draft.add(values_of(name), type_of<T>(), {rows, length}),
             draft.add(sums_of(name), H5T_NATIVE_UINT64, {rows, 1})};
  });
  return table;
}

template <class T>
void write_shared(hdf5::Draft& draft, const std::string& name, std::span<const T> row) {
  const Stored table = add_table<T>(draft, name, 1, row.size());
  draft.attempt([&] {
    if (!draft.ranks().is_root()) return;
    transfer_rows(H5Dwrite, table.values, 0, 1, row.data());
    transfer_rows(H5Dwrite, table.checksums, 0, 1, checksums(row, 0, 1).data());
  });
}

template <class T>
std::vector<T> read_checked(hid_t data, hid_t guard, std::int64_t first, std::int64_t count) {
  if (!is_of_type<T>(data) || shape_of(guard) != TableShape{shape_of(data).rows, 1})
    throw hdf5::Failure();
  std::vector<T> rows(count * shape_of(data).row_length);
  std::vector<std::uint64_t> stored(count);
  transfer_rows(H5Dread, data, first, count, rows.data());
  transfer_rows(H5Dread, guard, first, count, stored.data());
  if (stored != checksums<T>(rows, first, count)) throw hdf5::Failure();
  return rows;
}

template <class T>
std::vector<T> read_block(const CheckpointFile& file, const std::string& name, std::int64_t first,
                          std::int64_t count) {
  std::vector<T> rows;
  file.attempt([&] {
    const Handle data = file.open(values_of(name));
    if (!is_of_type<T>(data)) file.refuse(fmt::format("'{}' is of another type", name));
    rows = read_checked<T>(data, file.open(sums_of(name)), first, count);
  });
  return rows;
}

// Whether these boxes, over all ranks, are the whole array as it was written.
bool read_boxes(const CheckpointFile& file, const std::string& link,
                std::span<const grids::Box> boxes, const BoxValues& sink) {
  std::uint64_t own = 0;
  std::uint64_t stored = 0;
  file.attempt([&] {
    const Handle dataset = file.open("values/" + link);
    const Lengths lengths = hdf5::lengths_of(dataset);
    if (lengths.size() != 3) throw hdf5::Failure();
    std::vector<double> values;
    for (const grids::Box& box : boxes) {
      values.resize(box.count());
      hdf5::transfer_part(H5Dread, dataset, H5T_NATIVE_DOUBLE, hdf5::part_of(box, 3),
                          values.data());
      own += checksum_of(box, values, lengths);
      if (sink) sink(box, values);
    }
    hdf5::transfer_part(H5Dread, file.open("checksums/" + link), H5T_NATIVE_UINT64,
                        {{0, 0}, {1, 1}}, &stored);
  });
  return sum_over_ranks(own, file.ranks) == stored;
}

void verify_array(const CheckpointFile& file, const std::string& link) {
  std::vector<grids::Box> boxes;
  file.attempt(
      [&] { boxes = share_of(hdf5::lengths_of(file.open("values/" + link)), file.ranks); });
  if (!read_boxes(file, link, boxes, {})) file.attempt([] { throw hdf5::Failure(); });
}

std::vector<std::string> links_in(const CheckpointFile& file) {
  std::vector<std::string> links;
  file.attempt([&] {
    const Handle group(H5Gopen2(*file.handle, "values", H5P_DEFAULT));
    const auto add = [](hid_t, const char* link, const H5L_info_t*, void* list) {
      static_cast<std::vector<std::string>*>(list)->emplace_back(link);
      return 0;
    };
    checked(H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add, &links));
  });
  return links;
}

}  // namespace

bool has_hdf5() { return true; }

CheckpointWriter::CheckpointWriter(const std::filesystem::path& path, const Communicator& ranks)
    : draft_(std::make_shared<hdf5::Draft>(
          path, ranks, "check that its folder exists, and that the disk has room")) {
  draft_->reserve_more(16384);
  draft_->attempt([&] {
    for (const char* name : {"values", "checksums"})
      const Handle group(H5Gcreate2(draft_->file(), name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  });
  write_integer(version_name, format_version);
}

void CheckpointWriter::write_integer(const std::string& name, std::int64_t value) {
  write_shared<std::int64_t>(*draft_, name, {&value, 1});
}

void CheckpointWriter::write_real(const std::string& name, double value) {
  write_reals(name, {&value, 1});
}

void CheckpointWriter::write_text(const std::string& name, const std::string& text) {
  write_shared<char>(*draft_, name, text);
}

void CheckpointWriter::write_reals(const std::string& name, std::span<const double> values) {
  write_shared(*draft_, name, values);
}

void CheckpointWriter::write_table(const std::string& name, std::span<const std::int64_t> ids,
                                   std::int64_t row_length, const std::vector<double>& rows) {
  const Communicator& ranks = draft_->ranks();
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
  const Stored table = add_table<double>(*draft_, name, blocks.total, row_length);
  draft_->write(table.values, H5T_NATIVE_DOUBLE, whole_rows(table.values, first, count),
                block.data());
  draft_->write(table.checksums, H5T_NATIVE_UINT64, whole_rows(table.checksums, first, count),
                checksums<double>(block, first, count).data());
}

void CheckpointWriter::write_array(const std::string& name, const grids::Grid& grid,
                                   std::span<const grids::Box> boxes, const BoxValues& source) {
  make_room(*draft_, name, grid.points() * sizeof(double));
  const Lengths lengths = hdf5::part_of(hdf5::all_of(grid), 3).lengths;
  Stored array;
  draft_->attempt([&] {
    array = {draft_->add(values_of(name), H5T_NATIVE_DOUBLE, lengths),
             draft_->add(sums_of(name), H5T_NATIVE_UINT64, {1, 1})};
  });
  std::uint64_t sum = 0;
  draft_->write_each(array.values, H5T_NATIVE_DOUBLE, boxes.size(), [&](std::size_t i) {
    std::vector<double> values(boxes[i].count());
    source(boxes[i], values);
    sum += checksum_of(boxes[i], values, lengths);
    return std::pair(hdf5::part_of(boxes[i], 3), std::move(values));
  });
  sum = sum_over_ranks(sum, draft_->ranks());
  draft_->attempt([&] {
    if (draft_->ranks().is_root()) transfer_rows(H5Dwrite, array.checksums, 0, 1, &sum);
  });
}

void CheckpointWriter::commit() { draft_->publish(Flush::now); }

CheckpointReader::CheckpointReader(const std::filesystem::path& path, const Communicator& ranks)
    : file_(std::make_shared<CheckpointFile>(CheckpointFile{path, ranks})) {
  file_->attempt([&] {
    const MappedFile readable(path);  // HDF5 would not say why a file cannot be opened.
    file_->handle.emplace(hdf5::open_file(path));
  });
  if (const std::int64_t version = read_integer(version_name); version > format_version) {
    file_->refuse(fmt::format("the checkpoint has format version {}, but this weft reads up to {}",
                              version, format_version),
                  "use the newer weft that wrote it");
  }
}

bool CheckpointReader::has(const std::string& name) const {
  bool found = false;
  file_->attempt([&] { found = hdf5::holds(*file_->handle, values_of(name)); });
  return found;
}

void CheckpointReader::require(const std::string& name) const {
  if (!has(name)) file_->refuse(fmt::format("the checkpoint has no '{}'", name));
}

std::vector<std::string> CheckpointReader::names_after(const std::string& prefix) const {
  std::vector<std::string> names;
  for (const std::string& link : links_in(*file_)) {
    if (link.starts_with(prefix)) names.push_back(link.substr(prefix.size()));
  }
  return names;
}

template <class T>
std::vector<T> CheckpointReader::read_shared(const std::string& name, bool is_single) const {
  const TableShape found = table_shape(name);
  if (found.rows != 1 || (is_single && found.row_length != 1))
    file_->refuse(fmt::format("'{}' is of another shape", name));
  return read_block<T>(*file_, name, 0, 1);
}

std::int64_t CheckpointReader::read_integer(const std::string& name) const {
  return read_shared<std::int64_t>(name, true).front();
}

double CheckpointReader::read_real(const std::string& name) const {
  return read_shared<double>(name, true).front();
}

std::string CheckpointReader::read_text(const std::string& name) const {
  const std::vector<char> text = read_shared<char>(name);
  return {text.begin(), text.end()};
}

std::vector<double> CheckpointReader::read_reals(const std::string& name) const {
  return read_shared<double>(name);
}

TableShape CheckpointReader::table_shape(const std::string& name) const {
  require(name);
  TableShape shape;
  file_->attempt([&] { shape = shape_of(file_->open(values_of(name))); });
  return shape;
}

std::vector<double> CheckpointReader::read_table(const std::string& name,
                                                 std::span<const std::int64_t> ids) const {
  const Communicator& ranks = file_->ranks;
  const auto [rows, length] = table_shape(name);
  if (ranks.any(!all_below(ids, rows)))
    file_->refuse(fmt::format("'{}' has only {} rows", name, rows));
  const Blocks blocks{rows, ranks.size()};
  const Route route = route_to_blocks(ids, blocks, ranks);
  const std::vector wanted = route.send(std::vector(ids.begin(), ids.end()));

  const std::int64_t first = blocks.first(ranks.rank());
  std::vector<double> answers(wanted.size() * length);
  {
    const std::vector block =
        read_block<double>(*file_, name, first, blocks.first(ranks.rank() + 1) - first);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      std::copy_n(block.data() + (wanted[i] - first) * length, length, answers.data() + i * length);
    }
  }
  return route.reply(answers, length);
}

void CheckpointReader::read_array(const std::string& name, std::span<const grids::Box> boxes,
                                  const BoxValues& sink) const {
  require(name);
  if (!read_boxes(*file_, hdf5_link(name), boxes, sink)) verify_array(*file_, hdf5_link(name));
}

void CheckpointReader::verify() const {
  const Communicator& ranks = file_->ranks;
  const std::vector<std::string> links = links_in(*file_);
  std::vector<std::string> arrays;
  file_->attempt([&] {
    for (const std::string& link : links) {
      const Handle data = file_->open("values/" + link);
      if (hdf5::lengths_of(data).size() == 3) {
        arrays.push_back(link);
        continue;
      }
      const Handle guard = file_->open("checksums/" + link);
      const Blocks blocks{shape_of(data).rows, ranks.size()};
      const std::int64_t first = blocks.first(ranks.rank());
      const std::int64_t count = blocks.first(ranks.rank() + 1) - first;
      if (is_of_type<double>(data)) {
        read_checked<double>(data, guard, first, count);
      } else if (is_of_type<std::int64_t>(data)) {
        read_checked<std::int64_t>(data, guard, first, count);
      } else {
        read_checked<char>(data, guard, first, count);
      }
    }
  });
  for (const std::string& link : arrays) verify_array(*file_, link);
}

}  // namespace weft
