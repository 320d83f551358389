// Writes a row for each cycle: the expansion, and the means of φ and of T00.
#include <fmt/core.h>

#include <cerrno>
#include <cmath>
#include <fstream>
#include <sstream>
#include <system_error>

#include "formats/files/files.hpp"
#include "solvers/cosmology/output.hpp"

namespace weft::cosmology {
namespace {

namespace fs = std::filesystem;

constexpr auto heading =
    "# background statistics\n"
    "# cycle   tau/boxsize    a             conformal H/H0  phi(k=0)       T00(k=0)\n";

// The rows up to that of this cycle and time. None if the file has no such row, because it is then
// another run's.
std::string rows_until(const fs::path& path, std::int64_t last_cycle, double last_time) {
  std::ifstream file(path);
  std::string rows;
  for (std::string line; std::getline(file, line) && !file.eof();) {
    std::int64_t cycle = 0;
    double time = 0;
    if (!(std::istringstream(line) >> cycle >> time)) continue;
    rows += line + '\n';
    if (cycle == last_cycle && std::abs(time / last_time - 1) < 1e-6) return rows;
  }
  return {};
}

class BackgroundTable : public CycleOutput {
 public:
  BackgroundTable(const Universe& universe, const Gravity& gravity)
      : universe_(universe), gravity_(gravity) {}

  [[nodiscard]] NamePatterns file_names() const override {
    return {{universe_.settings.generic_base + "_background.dat"}};
  }

  void write_due(Ledger& ledger) override {
    const Epoch& epoch = universe_.epoch;
    // A run from a hibernation point may go on in the folder of the one that wrote it.
    if (path_.empty()) start(ledger, epoch.cycle - 1, epoch.time - epoch.last_step);
    ranks_.together([&] {
      if (!ranks_.is_root()) return;
      const Background& background = universe_.background;
      std::ofstream file(path_, std::ios::app);
      file << fmt::format(" {:6}   {:e}   {:e}   {:e}   {:e}   {:e}\n", epoch.cycle, epoch.time,
                          epoch.a, background.hubble(epoch.a) / background.hubble(1),
                          gravity_.mean_phi(), gravity_.mean_energy());
      if (!file.flush())
        throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
    });
  }

  void save(CheckpointWriter& /*checkpoint*/) const override {
    ranks_.together([&] {
      if (ranks_.is_root()) flush_to_disk(path_);
    });
  }

  void resume(Ledger& ledger) override {
    start(ledger, universe_.epoch.cycle, universe_.epoch.time);
  }

 private:
  void start(Ledger& ledger, std::int64_t last_cycle, double last_time) {
    path_ = ledger.claim(ledger.folder() / file_names().front().start);
    ranks_.together([&] {
      if (!ranks_.is_root()) return;
      const std::string rows = rows_until(path_, last_cycle, last_time);
      write_atomically(
          path_, [&](std::ostream& out) { out << heading << rows; },
          rows.empty() ? Flush::later : Flush::now);
    });
  }

  const Universe& universe_;
  const Gravity& gravity_;
  Communicator ranks_ = universe_.cube.ranks();
  fs::path path_;
};

}  // namespace

std::unique_ptr<CycleOutput> background_table(Universe& universe, Gravity& gravity) {
  return std::make_unique<BackgroundTable>(universe, gravity);
}

}  // namespace weft::cosmology
