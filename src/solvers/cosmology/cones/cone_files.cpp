#include "solvers/cosmology/cones/cone_files.hpp"

#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <memory>
#include <numbers>
#include <system_error>

#include "formats/files/files.hpp"
#include "solvers/cosmology/cones/sky_maps.hpp"

namespace weft::cosmology {
namespace {

namespace fs = std::filesystem;

// In BASE_info.bin: the cycle in 32 bits, then the six other numbers of its row.
constexpr std::size_t record_bytes = 52;

std::string info_header(const Settings& settings, int number) {
  const ConeSettings& cone = settings.cones[number];
  const double box = settings.model.boxsize;
  return fmt::format(
      "# information file for lightcone{}\n"
      "# geometric parameters:\n"
      "# vertex = ({:f}, {:f}, {:f}) Mpc/h\n"
      "# redshift = {:f}\n"
      "# distance = ({:f} - {:f}) Mpc/h\n"
      "# opening half-angle = {:f} degrees\n"
      "# direction = ({:f}, {:f}, {:f})\n"
      "# cycle   tau/boxsize    a              pcl_inner        pcl_outer        metric_inner     "
      "metric_outer\n",
      settings.cones.size() > 1 ? fmt::format(" {}", number) : "", cone.vertex[0] * box,
      cone.vertex[1] * box, cone.vertex[2] * box, cone.redshift, cone.farthest * box,
      cone.nearest * box, std::acos(cone.cosine_of_opening) * 180 / std::numbers::pi,
      cone.direction[0], cone.direction[1], cone.direction[2]);
}

// Takes the digits off the front of a text. -1 if there are fewer than `least`.
std::int64_t take_number(std::string_view& text, std::size_t least) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  std::int64_t number = -1;
  const char* first = std::to_address(text.begin());
  if (digits >= least) std::from_chars(first, first + digits, number);
  text.remove_prefix(digits);
  return number;
}

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

fs::path info_path(const ConeSettings& cone, const Ledger& ledger, const std::string& ending) {
  return ledger.folder() / (cone.base + "_info" + ending);
}

NamePattern shell_names(const ConeSettings& cone) {
  std::string endings = "@(cdm|b|ncdm+([0-9]))?(.+([0-9]))";
  for (const MappedQuantity& mapped : mapped_quantities()) {
    endings += fmt::format("|{}.fits", mapped.name);
    for (const MappedQuantity::Component& component : mapped.components)
      endings += fmt::format("|{}.map", component.name);
  }
  return {cone.base + "_", fmt::format("+([0-9])_@({})", endings)};
}

void remove_shells(const ConeSettings& cone, std::int64_t cycle, Ledger& ledger) {
  const NamePattern shells = shell_names(cone);
  const fs::path start = ledger.folder() / shells.start;
  for (const fs::path& file : ledger.files_beginning(start)) {
    const std::string name = file.filename().string();
    std::string_view rest = name;
    if (shells.matches(ledger.folder(), file) && take(rest, start.filename().string()) &&
        take_number(rest, 4) >= cycle) {
      ledger.remove(file);
    }
  }
}

// A line or a record that a crash has cut short goes too.
std::string rows_before(const fs::path& table, std::int64_t cycle) {
  std::ifstream in(table);
  std::string rows;
  for (std::string line; std::getline(in, line) && !in.eof();) {
    std::string_view text = line;
    while (take(text, " ")) continue;
    const std::int64_t number = take_number(text, 1);
    if (number >= 0 && number < cycle) rows += line + '\n';
  }
  return rows;
}

std::size_t records_before(const fs::path& table, std::int64_t cycle) {
  std::ifstream in(table, std::ios::binary);
  std::size_t count = 0;
  for (std::array<char, record_bytes> record{}; in.read(record.data(), record_bytes); ++count) {
    std::int32_t number = 0;
    std::memcpy(&number, record.data(), sizeof number);
    if (number >= cycle) break;
  }
  return count;
}

void append(const fs::path& path, std::string_view bytes) {
  if (std::ofstream(path, std::ios::binary | std::ios::app) << bytes << std::flush) return;
  throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

}  // namespace

NamePatterns cone_file_names(const ConeSettings& cone) {
  return {{cone.base + "_info.", "@(dat|bin)"}, shell_names(cone)};
}

void cut_cone_files(const Settings& settings, int number, std::int64_t cycle, Ledger& ledger) {
  const ConeSettings& cone = settings.cones[number];
  const fs::path text = ledger.claim(info_path(cone, ledger, ".dat"));
  const fs::path binary = info_path(cone, ledger, ".bin");
  ledger.on_root([&] {
    const std::string table = info_header(settings, number) + rows_before(text, cycle);
    // Only rows of earlier cycles need to outlast a loss of power.
    write_atomically(
        text, [&](std::ostream& out) { out << table; }, cycle > 0 ? Flush::now : Flush::later);
    if (ledger.holds(binary)) fs::resize_file(binary, records_before(binary, cycle) * record_bytes);
    remove_shells(cone, cycle, ledger);
  });
}

std::vector<fs::path> add_info_row(const Cone& cone, Ledger& ledger) {
  const auto cycle = static_cast<std::int32_t>(cone.epoch.cycle);
  const std::array row{cone.epoch.time, cone.epoch.a,    cone.inner,
                       cone.outer,      cone.maps_inner, cone.maps_outer};
  std::string record(record_bytes, '\0');
  std::memcpy(record.data(), &cycle, sizeof cycle);
  std::memcpy(record.data() + sizeof cycle, row.data(), sizeof row);

  const fs::path text = info_path(cone.settings, ledger, ".dat");
  const fs::path binary = ledger.claim(info_path(cone.settings, ledger, ".bin"));
  std::vector<fs::path> written;
  ledger.on_root([&] {
    append(text, fmt::format("{:6}   {:e}   {:e}   {:.12f}   {:.12f}   {:.12f}   {:.12f}\n", cycle,
                             row[0], row[1], row[2], row[3], row[4], row[5]));
    append(binary, record);
    written = {text, binary};
  });
  return written;
}

}  // namespace weft::cosmology
