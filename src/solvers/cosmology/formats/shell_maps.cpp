#include "solvers/cosmology/formats/shell_maps.hpp"

namespace weft {
namespace {

// Each record has its size before and after it.
using RecordLength = std::uint32_t;

struct MapHeader {
  std::uint32_t nside = 0;
  std::uint32_t pixels = 0;
  std::uint32_t value_bytes = 0;
  std::uint32_t grid_side = 0;
  std::array<double, 3> direction{};
  double distance = 0;
  double boxsize = 0;
  // Pixels of this Nside are in RING order, and their children in NESTED order.
  std::uint32_t nside_of_rings = 0;
  std::array<char, 196> padding{};
};
static_assert(sizeof(MapHeader) == 256);

}  // namespace

void ShellMapsWriter::add(double distance, int nside, std::int64_t pixels, std::int64_t first,
                          std::span<const double> values) {
  const auto add_record = [&](std::int64_t size, std::int64_t place,
                              std::span<const std::byte> part) {
    const std::int64_t start = end_ + static_cast<int>(sizeof(RecordLength));
    file_.write(start + place, part);
    const std::array frame{static_cast<RecordLength>(size)};
    for (const std::int64_t at : {end_, start + size}) {
      if (is_root_) file_.write(at, std::as_bytes(std::span(frame)));
    }
    end_ = start + size + static_cast<int>(sizeof(RecordLength));
  };

  const std::int64_t width = bytes_of(header_.precision);
  const MapHeader stored{.nside = static_cast<std::uint32_t>(nside),
                         .pixels = static_cast<std::uint32_t>(pixels),
                         .value_bytes = static_cast<std::uint32_t>(width),
                         .grid_side = static_cast<std::uint32_t>(header_.grid_side),
                         .direction = header_.direction,
                         .distance = distance,
                         .boxsize = header_.boxsize,
                         .nside_of_rings = static_cast<std::uint32_t>(nside)};
  add_record(sizeof stored, 0, std::as_bytes(std::span(&stored, is_root_ ? 1 : 0)));
  if (header_.precision == Precision::full) {
    add_record(pixels * width, first * width, std::as_bytes(values));
  } else {
    const std::vector<float> narrowed(values.begin(), values.end());
    add_record(pixels * width, first * width, std::as_bytes(std::span(narrowed)));
  }
}

}  // namespace weft
