// Writes a row for each cycle: the expansion, and the means of φ and of T00.
#include <fmt/core.h>

#include <cmath>
#include <fstream>
#include <sstream>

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
  using CycleOutput::CycleOutput;

  [[nodiscard]] NamePatterns file_names() const override {
    return {{settings_.generic_base + "_background.dat"}};
  }

 private:
  void begin_at(std::int64_t cycle) override {
    const Epoch& epoch = universe_.epoch;
    path_ = ledger().claim(ledger().folder() / file_names().front().start);
    ledger().on_root([&] {
      const std::string rows = rows_until(
          path_, cycle - 1, cycle > epoch.cycle ? epoch.time : epoch.time - epoch.last_step);
      write_atomically(path_, heading + rows, rows.empty() ? Flush::later : Flush::now);
    });
  }

  void write_due() override {
    const Epoch& epoch = universe_.epoch;
    const Background& background = universe_.background;
    ledger().on_root([&] {
      append_to(path_,
                fmt::format(" {:6}   {:e}   {:e}   {:e}   {:e}   {:e}\n", epoch.cycle, epoch.time,
                            epoch.a, background.hubble(epoch.a) / background.hubble(1),
                            gravity_.mean_phi(), gravity_.mean_energy()));
      flush_later({path_});
    });
  }

  fs::path path_;
};

}  // namespace

std::unique_ptr<CycleOutput> background_table(const Cosmos& cosmos) {
  return std::make_unique<BackgroundTable>(cosmos);
}

}  // namespace weft::cosmology
