// Particles in Gadget-2's first format, in one file or split over several, NAME.0, NAME.1, ...
//
// Only particles of type 1 are written and read. Numbers pass in the file's units.
#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <span>
#include <vector>

#include "exchange/route.hpp"
#include "particles/particles.hpp"
#include "ranks/communicator.hpp"

namespace weft {

struct GadgetHeader {
  double mass = 0;  // Of a particle, in 10¹⁰ solar masses over h.
  double a = 0;
  double redshift = 0;
  double boxsize = 0;  // In kpc/h, like the positions.
  double omega_matter = 0;
  double omega_lambda = 0;
  double h = 0;
};

struct GadgetParticle {
  std::array<float, 3> position{};
  std::array<float, 3> velocity{};
  std::int64_t id = 0;
};

// The particles follow each other in the order of the ranks. No file appears before `commit`, and
// a failure to write, such as a full disk, is thrown on all ranks, there at the latest.
class GadgetWriter {
 public:
  // So many fit a record whose size is a signed 32-bit number.
  static constexpr std::int64_t most_in_a_file = (std::int64_t{1} << 31) / 12;

  // Collective. This rank will add `count` particles. They are shared evenly between so many
  // `files`, or more if they would not fit. The names are numbered unless there is one.
  GadgetWriter(const std::filesystem::path& path, const GadgetHeader& header, std::int64_t count,
               const Communicator& ranks, int files = 1);
  GadgetWriter(const GadgetWriter&) = delete;
  GadgetWriter& operator=(const GadgetWriter&) = delete;
  ~GadgetWriter();

  // Not collective. Pieces may have any size.
  void add(std::span<const GadgetParticle> particles);
  // Collective. The files are not flushed to disk.
  void commit();

  // Of the files that a writer makes for so many particles over all ranks.
  static std::vector<std::filesystem::path> paths_for(const std::filesystem::path& path,
                                                      std::int64_t total, int files = 1);

 private:
  Communicator ranks_;
  std::vector<std::filesystem::path> paths_;
  Blocks shares_;  // Of the particles, for each file.
  std::int64_t next_;
  std::int64_t end_;
  std::exception_ptr failure_;
};

// Nothing here is collective, so use `Communicator::together`. Whatever is wrong with a file is an
// InputError that names it. Numbers may have 32 or 64 bits, in either byte order.
class GadgetReader {
 public:
  // For a split file, `path` is NAME or NAME.0. Checks each part's header and record sizes.
  explicit GadgetReader(const std::filesystem::path& path);

  [[nodiscard]] const GadgetHeader& header() const { return header_; }
  // In all parts.
  [[nodiscard]] std::int64_t count() const { return parts_.back().first + parts_.back().count; }
  // A template may end after its positions. Velocities then read as zero, and IDs count from zero.
  [[nodiscard]] bool has_velocities() const;
  // Any range. `momentum` holds the velocity.
  [[nodiscard]] std::vector<Particle> read(std::int64_t begin, std::int64_t end) const;

 private:
  // Where a record has its first number of type 1, and the bytes in each. None if it is missing.
  struct Record {
    std::int64_t start = 0;
    int width = 0;
  };
  struct Part {
    std::filesystem::path path;
    std::int64_t first = 0;
    std::int64_t count = 0;
    std::array<Record, 3> records;  // Positions, velocities, IDs.
  };

  void add_part(const std::filesystem::path& path);

  GadgetHeader header_;
  std::vector<Part> parts_;
};

}  // namespace weft
