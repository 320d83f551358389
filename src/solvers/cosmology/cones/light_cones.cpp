// What observers see: the particles and the metric on their past light cones, cycle by cycle.
#include <cmath>
#include <cstring>
#include <fstream>
#include <numbers>
#include <optional>
#include <sstream>

#include "base/text.hpp"
#include "solvers/cosmology/cones/particle_shells.hpp"
#include "solvers/cosmology/cones/sky_maps.hpp"
#include "solvers/cosmology/output.hpp"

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

NamePattern shell_names(const ConeSettings& cone) {
  std::string endings = "@(cdm|b|ncdm+([0-9]))?(.+([0-9]))";
  for (const MappedQuantity& mapped : mapped_quantities()) {
    endings += fmt::format("|{}.fits", mapped.name);
    for (const MappedQuantity::Component& component : mapped.components)
      endings += fmt::format("|{}.map", component.name);
  }
  return {cone.base + "_", fmt::format("+([0-9])_@({})", endings)};
}

void remove_shells(const ConeSettings& cone, std::int64_t first_cycle, Ledger& ledger) {
  const NamePattern shells = shell_names(cone);
  const fs::path start = ledger.folder() / shells.start;
  for (const fs::path& file : ledger.files_beginning(start)) {
    if (!shells.matches(ledger.folder(), file)) continue;
    const std::string rest = file.filename().string().substr(start.filename().string().size());
    const std::string cycle = rest.substr(0, rest.find('_'));
    // A snapshot's number has only three digits.
    if (cycle.size() >= 4 && number_in(cycle) >= static_cast<double>(first_cycle))
      ledger.remove(file);
  }
}

// A line or a record that a crash has cut short goes too.
std::string rows_before(const fs::path& table, std::int64_t cycle) {
  std::ifstream in(table);
  std::string rows;
  for (std::string line; std::getline(in, line) && !in.eof();) {
    std::int64_t number = 0;
    if (std::istringstream(line) >> number && number >= 0 && number < cycle) rows += line + '\n';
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

class LightCones final : public CycleOutput {
 public:
  explicit LightCones(const Cosmos& cosmos) : CycleOutput(cosmos) {
    for (const ConeSettings& cone : settings_.cones) {
      for (const std::string& output : cone.outputs) {
        if (output == "Gadget2" && !shells_) shells_.emplace(universe_);
        if (output != "Gadget2" && !maps_) maps_.emplace(universe_);
      }
    }
  }

  [[nodiscard]] NamePatterns file_names() const override {
    NamePatterns names;
    for (const ConeSettings& cone : settings_.cones)
      names = names + NamePatterns{{cone.base + "_info.", "@(dat|bin)"}, shell_names(cone)};
    return names;
  }

  void write_due() override {
    const auto timed = time();
    for (int number = 0; number < count(); ++number) {
      const Cone now = cone(number);
      if (!is_mapped(now) && !ParticleShells::is_due(now)) continue;
      add_info_row(now);
      // A cone's last shell has no inner edge to be in doubt about, and the run may end here.
      if (now.inner <= 0) find_shells(number);
    }
    write_shells();
    write_maps();
  }

  void before_moving() override {
    const auto timed = time();
    for (int number = 0; number < count(); ++number) {
      if (cone(number).inner > 0) find_shells(number);
    }
  }

  void after_moving() override {
    const auto timed = time();
    for (Unwritten& one : unwritten_) shells_->settle_doubts(one.shell, one.cone, cone(one.number));
    write_shells();
  }

 private:
  struct Unwritten {
    int number;
    Cone cone;
    ParticleShell shell;
  };

  [[nodiscard]] Timers::Scope time() const {
    return universe_.cube.engine().timers.scope("light cones");
  }
  [[nodiscard]] int count() const { return static_cast<int>(settings_.cones.size()); }
  [[nodiscard]] Cone cone(int number) const { return {settings_.cones[number], universe_.epoch}; }
  static bool is_mapped(const Cone& cone) { return cone.reaches(cone.maps_inner, cone.maps_outer); }

  [[nodiscard]] fs::path info_path(const ConeSettings& asked, const std::string& ending) const {
    return ledger().folder() / (asked.base + "_info" + ending);
  }

  void begin_at(std::int64_t cycle) override {
    for (int number = 0; number < count(); ++number) {
      const ConeSettings& asked = settings_.cones[number];
      const fs::path text = ledger().claim(info_path(asked, ".dat"));
      const fs::path binary = info_path(asked, ".bin");
      ledger().on_root([&] {
        // Only rows of earlier cycles need to outlast a loss of power.
        write_atomically(text, info_header(settings_, number) + rows_before(text, cycle),
                         cycle > 0 ? Flush::now : Flush::later);
        if (ledger().holds(binary))
          fs::resize_file(binary, records_before(binary, cycle) * record_bytes);
        remove_shells(asked, cycle, ledger());
      });
    }
  }

  void add_info_row(const Cone& now) {
    const auto cycle = static_cast<std::int32_t>(now.epoch.cycle);
    const std::array row{now.epoch.time, now.epoch.a,    now.inner,
                         now.outer,      now.maps_inner, now.maps_outer};
    std::string record(record_bytes, '\0');
    std::memcpy(record.data(), &cycle, sizeof cycle);
    std::memcpy(record.data() + sizeof cycle, row.data(), sizeof row);

    const fs::path text = info_path(now.settings, ".dat");
    const fs::path binary = ledger().claim(info_path(now.settings, ".bin"));
    ledger().on_root([&] {
      append_to(text, fmt::format("{:6}   {:e}   {:e}   {:.12f}   {:.12f}   {:.12f}   {:.12f}\n",
                                  cycle, row[0], row[1], row[2], row[3], row[4], row[5]));
      append_to(binary, record);
      flush_later({text, binary});
    });
  }

  void find_shells(int number) {
    const Cone now = cone(number);
    if (!ParticleShells::is_due(now)) return;
    ranks_.together([&] {
      for (int species = 0; species < std::ssize(universe_.species); ++species) {
        if (universe_.species[species].total > 0 && settings_.tracer_factors[species] > 0) {
          unwritten_.push_back({number, now, shells_->find(now, species)});
        }
      }
    });
  }

  void write_shells() {
    for (const Unwritten& one : unwritten_)
      flush_later(shells_->write(one.shell, one.cone, ledger()));
    unwritten_.clear();
  }

  // All cones share one computation of each quantity.
  void write_maps() {
    for (const MappedQuantity& mapped : mapped_quantities()) {
      std::vector<CubeField*> fields;
      for (int number = 0; number < count(); ++number) {
        const Cone now = cone(number);
        if (!now.asks_for(mapped.name) || !is_mapped(now)) continue;
        if (fields.empty()) fields = gravity_.field(mapped.quantity);
        flush_later(maps_->write(now, mapped, fields, ledger()));
      }
    }
  }

  std::optional<ParticleShells> shells_;
  std::optional<SkyMaps> maps_;
  std::vector<Unwritten> unwritten_;
};

}  // namespace

std::unique_ptr<CycleOutput> light_cones(const Cosmos& cosmos) {
  return std::make_unique<LightCones>(cosmos);
}

}  // namespace weft::cosmology
