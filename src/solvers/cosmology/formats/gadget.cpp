#include "solvers/cosmology/formats/gadget.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <ranges>
#include <system_error>

#include "base/errors.hpp"
#include "formats/files/binary_file.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

// Each record has its size before and after it.
using RecordLength = std::uint32_t;
constexpr std::int64_t frame_bytes = sizeof(RecordLength);
constexpr int halo = 1;  // The type of particle.

// As the user guide of Gadget-2 has it. The arrays have an entry for each type.
struct StoredHeader {
  std::array<std::uint32_t, 6> counts{};
  std::array<double, 6> masses{};
  double a = 0;
  double redshift = 0;
  std::array<std::int32_t, 2> star_flags{};
  std::array<std::uint32_t, 6> totals{};
  std::int32_t cooling_flag = 0;
  std::int32_t files = 0;
  double boxsize = 0;
  double omega_matter = 0;
  double omega_lambda = 0;
  double h = 0;
  std::array<std::int32_t, 2> metal_flags{};
  std::array<std::uint32_t, 6> high_words_of_totals{};
  std::array<char, 64> padding{};
};
constexpr std::int64_t header_bytes = sizeof(StoredHeader);
static_assert(header_bytes == 256);

// Of a particle in each record that is written: position, velocity, ID.
constexpr std::array<std::int64_t, 3> written_bytes{12, 12, 8};

// Past its frame, in a file of `count` particles.
std::int64_t start_of(int record, std::int64_t count) {
  std::int64_t start = header_bytes + 3 * frame_bytes;
  for (int before = 0; before < record; ++before) {
    start += written_bytes[before] * count + 2 * frame_bytes;
  }
  return start;
}

fs::path numbered(const fs::path& path, int number) {
  return fmt::format("{}.{}", path.string(), number);
}

class DraftFile {
 public:
  DraftFile(const fs::path& path, std::ios::openmode mode)
      : path_(path), stream_(draft_of(path), mode | std::ios::binary | std::ios::out) {}

  void write(std::int64_t place, const void* data, std::int64_t bytes) {
    if (stream_.seekp(place).write(static_cast<const char*>(data), bytes).flush()) return;
    throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
  }
  void frame(std::int64_t start, std::int64_t bytes) {
    const auto size = static_cast<RecordLength>(bytes);
    write(start - frame_bytes, &size, frame_bytes);
    write(start + bytes, &size, frame_bytes);
  }
  template <class Member>
  void write_each(std::int64_t place, std::span<const GadgetParticle> particles,
                  Member GadgetParticle::* member) {
    std::vector<Member> values(particles.size());
    std::ranges::transform(particles, values.begin(), member);
    write(place, values.data(), std::ssize(values) * static_cast<int>(sizeof(Member)));
  }

 private:
  fs::path path_;
  std::fstream stream_;
};

void lay_out(const fs::path& path, const GadgetHeader& header, const Blocks& shares, int file) {
  const std::int64_t count = shares.first(file + 1) - shares.first(file);
  StoredHeader stored{.a = header.a,
                      .redshift = header.redshift,
                      .files = shares.ranks,
                      .boxsize = header.boxsize,
                      .omega_matter = header.omega_matter,
                      .omega_lambda = header.omega_lambda,
                      .h = header.h};
  stored.counts[halo] = static_cast<std::uint32_t>(count);
  stored.masses[halo] = header.mass;
  stored.totals[halo] = static_cast<std::uint32_t>(shares.total);
  stored.high_words_of_totals[halo] = static_cast<std::uint32_t>(shares.total >> 32);

  DraftFile draft(path, std::ios::trunc);
  draft.frame(frame_bytes, header_bytes);
  draft.write(frame_bytes, &stored, header_bytes);
  for (int record = 0; record < 3; ++record) {
    draft.frame(start_of(record, count), written_bytes[record] * count);
  }
}

Blocks share_out(std::int64_t total, int files) {
  const std::int64_t needed = (total - 1) / GadgetWriter::most_in_a_file + 1;
  return {total, std::max({files, static_cast<int>(needed), 1})};
}

[[noreturn]] void refuse(const fs::path& path, const std::string& problem) {
  throw InputError({.file = path.string()}, problem, "name a whole Gadget-2 file of format 1");
}

class GadgetFile : public BinaryFile {
 public:
  explicit GadgetFile(const fs::path& path) : BinaryFile(path), path_(path) {
    if (size() < frame_bytes || !find_byte_order(0, RecordLength{header_bytes})) {
      refuse(path, "the file does not begin with a Gadget-2 header");
    }
    require_record(frame_bytes, header_bytes, "header");
  }

  [[nodiscard]] std::int64_t integer(std::int64_t place, int width) const {
    return width == 4 ? read<std::uint32_t>(place) : read<std::int64_t>(place);
  }

  // The frame of a record beyond 4 GiB holds the low bits of its size.
  void require_record(std::int64_t start, std::int64_t bytes, const char* name) const {
    for (const std::int64_t place : {start - frame_bytes, start + bytes}) {
      if (read<RecordLength>(place) == static_cast<RecordLength>(bytes)) continue;
      refuse(path_, fmt::format("the record of the {} is damaged, or has the wrong size", name));
    }
  }

  // What is read of it.
  [[nodiscard]] StoredHeader header() const {
    StoredHeader header;
    const auto fill = [&]<class T>(T& member) {
      const auto* first = reinterpret_cast<const char*>(&header);
      member = read<T>(frame_bytes + (reinterpret_cast<const char*>(&member) - first));
    };
    for (std::uint32_t& count : header.counts) fill(count);
    fill(header.totals[halo]);
    fill(header.files);
    for (double* real : {&header.masses[halo], &header.a, &header.redshift, &header.boxsize,
                         &header.omega_matter, &header.omega_lambda, &header.h}) {
      fill(*real);
    }
    return header;
  }

 private:
  fs::path path_;
};

}  // namespace

GadgetWriter::GadgetWriter(const fs::path& path, const GadgetHeader& header, std::int64_t count,
                           const Communicator& ranks, int files)
    : ranks_(ranks),
      shares_(share_out(ranks.sum(count), files)),
      next_(ranks.sum_before(count)),
      end_(next_ + count) {
  paths_ = paths_for(path, shares_.total, files);
  ranks_.together([&] {
    for (int file = 0; file < shares_.ranks && ranks_.is_root(); ++file)
      lay_out(paths_[file], header, shares_, file);
  });
}

std::vector<fs::path> GadgetWriter::paths_for(const fs::path& path, std::int64_t total, int files) {
  std::vector<fs::path> paths(share_out(total, files).ranks, path);
  for (int file = 0; paths.size() > 1 && file < std::ssize(paths); ++file)
    paths[file] = numbered(path, file);
  return paths;
}

GadgetWriter::~GadgetWriter() {
  if (!ranks_.is_root()) return;
  std::error_code ignored;
  for (const fs::path& path : paths_) fs::remove(draft_of(path), ignored);
}

void GadgetWriter::add(std::span<const GadgetParticle> particles) {
  if (failure_) return;
  try {
    if (std::ssize(particles) > end_ - next_) throw std::logic_error("too many Gadget particles");
    while (!particles.empty()) {
      const int file = shares_.rank_of(next_);
      const std::int64_t before = next_ - shares_.first(file);
      const std::int64_t count = shares_.first(file + 1) - shares_.first(file);
      const auto piece = particles.first(std::min(std::ssize(particles), count - before));
      const auto place = [&](int record) {
        return start_of(record, count) + before * written_bytes[record];
      };
      DraftFile draft(paths_[file], std::ios::in);
      draft.write_each(place(0), piece, &GadgetParticle::position);
      draft.write_each(place(1), piece, &GadgetParticle::velocity);
      draft.write_each(place(2), piece, &GadgetParticle::id);
      next_ += std::ssize(piece);
      particles = particles.subspan(piece.size());
    }
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
}

void GadgetWriter::commit() {
  ranks_.together([&] {
    if (failure_) std::rethrow_exception(failure_);
    if (next_ != end_) throw std::logic_error("too few Gadget particles");
  });
  ranks_.together([&] {
    if (!ranks_.is_root()) return;
    // Readers begin with NAME.0, so that comes last.
    for (const fs::path& path : std::views::reverse(paths_)) publish_draft(path, Flush::later);
  });
}

GadgetReader::GadgetReader(const fs::path& path) {
  std::error_code unreadable;
  const bool lacks_number =
      !fs::exists(path, unreadable) && fs::exists(numbered(path, 0), unreadable);
  const fs::path first = lacks_number ? numbered(path, 0) : path;
  const StoredHeader stored = GadgetFile(first).header();
  header_ = {stored.masses[halo], stored.a, stored.redshift, stored.boxsize, stored.omega_matter,
             stored.omega_lambda, stored.h};
  if (!std::isfinite(header_.boxsize) || header_.boxsize <= 0) {
    refuse(first, fmt::format("the header gives {} as the size of the box", header_.boxsize));
  }

  add_part(first);
  if (stored.files <= 1) return;
  if (first.extension() != ".0") {
    throw InputError({.file = first.string()}, fmt::format("this is one of {} files", stored.files),
                     "name the first of them, which ends in .0");
  }
  for (int file = 1; file < stored.files; ++file) {
    add_part(numbered(fs::path(first).replace_extension(), file));
  }
  if (static_cast<std::uint32_t>(count()) != stored.totals[halo]) {
    refuse(first, fmt::format("the header promises {} particles, but the {} files hold {}",
                              stored.totals[halo], stored.files, count()));
  }
}

void GadgetReader::add_part(const fs::path& path) {
  const GadgetFile file(path);
  const StoredHeader header = file.header();
  std::int64_t of_all_types = 0;
  for (const std::uint32_t count : header.counts) of_all_types += count;

  Part part{.path = path, .first = parts_.empty() ? 0 : count(), .count = header.counts[halo]};
  std::int64_t start = start_of(0, 0);
  for (int record = 0; record < 3 && part.count > 0; ++record) {
    if (record == 1 && start - frame_bytes == file.size() && header.files <= 1) break;
    const std::int64_t each = record < 2 ? 3 : 1;
    const bool is_wide = file.read<RecordLength>(start - frame_bytes) !=
                         static_cast<RecordLength>(4 * each * of_all_types);
    const int width = is_wide ? 8 : 4;
    const std::int64_t bytes = width * each * of_all_types;
    file.require_record(start, bytes, std::array{"positions", "velocities", "IDs"}[record]);
    part.records[record] = {start + width * each * header.counts[0], width};
    start += bytes + 2 * frame_bytes;
  }
  parts_.push_back(part);
}

bool GadgetReader::has_velocities() const {
  return parts_.front().count == 0 || parts_.front().records[1].width > 0;
}

std::vector<Particle> GadgetReader::read(std::int64_t begin, std::int64_t end) const {
  std::vector<Particle> particles;
  particles.reserve(end - begin);
  for (const Part& part : parts_) {
    const std::int64_t from = std::max<std::int64_t>(begin - part.first, 0);
    const std::int64_t to = std::min(end - part.first, part.count);
    if (from >= to) continue;

    const GadgetFile file(part.path);
    const auto triple = [&](const Record& record, std::int64_t i) {
      std::array<double, 3> values{};
      for (int axis = 0; axis < 3 && record.width > 0; ++axis) {
        values[axis] = file.real(record.start + (3 * i + axis) * record.width, record.width);
        if (std::isfinite(values[axis])) continue;
        refuse(part.path,
               fmt::format("particle {} has a position or velocity that is not finite", i));
      }
      return values;
    };
    const auto& [positions, velocities, ids] = part.records;
    for (std::int64_t i = from; i < to; ++i) {
      particles.push_back({triple(positions, i), triple(velocities, i),
                           ids.width > 0 ? file.integer(ids.start + i * ids.width, ids.width) : i});
    }
  }
  return particles;
}

}  // namespace weft
