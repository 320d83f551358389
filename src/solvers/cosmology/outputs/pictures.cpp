// Draws density.png and spectra.png when a run ends.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "pictures/log_map.hpp"
#include "solvers/cosmology/outputs/lattice_files.hpp"
#include "solvers/cosmology/outputs/numbered_output.hpp"
#include "solvers/cosmology/outputs/spectra_chart.hpp"
#include "solvers/cosmology/outputs/spectrum_files.hpp"

namespace weft::cosmology {
namespace {

namespace fs = std::filesystem;

constexpr auto density_name = "density.png";
constexpr auto spectra_name = "spectra.png";

int cells_in_a_pixel(int side) {
  constexpr int most_pixels = 1024;
  return (side + most_pixels - 1) / most_pixels;
}

class Pictures : public CycleOutput {
 public:
  using CycleOutput::CycleOutput;

  [[nodiscard]] NamePatterns file_names() const override {
    return {{density_name}, {spectra_name}, {linear_table_name(settings_)}};
  }

  void finish() override {
    const auto timed = universe_.cube.engine().timers.scope("pictures");
    const LogMap map = density_map();
    const fs::path& folder = ledger().folder();
    ledger().claim(folder / density_name);
    ledger().claim(folder / spectra_name);
    ledger().claim(folder / linear_table_name(settings_));
    ranks_.together([&] {
      if (ranks_.rank() == ranks_.size() - 1) write_log_map(folder / density_name, map);
      if (ranks_.is_root()) draw_spectra();
    });
  }

 private:
  // Through the whole box, the web would overlap itself beyond recognition.
  LogMap density_map() {
    const int side = universe_.cube.side();
    const int planes = std::max(side / 8, 1);
    const double boxsize = settings_.model.boxsize;
    LogMap map{.title = fmt::format("Matter at z = {:.2f}", universe_.epoch.redshift()),
               .caption = fmt::format("Projected through {:.4g} Mpc/h", boxsize * planes / side),
               .value_label = "Density / mean",
               .length_unit = "Mpc/h",
               .length = boxsize * pixels_.blocks() * pixels_.width() / side,
               .side = pixels_.blocks()};
    map.values.resize(static_cast<std::size_t>(map.side) * map.side);
    pixels_.share(*gravity_.field(Quantity::density).front(), 0, {0, planes}, map.values);
    ranks_.reduce(map.values, Combine::sum);

    double mean = 0;
    for (const Species& species : universe_.species)
      mean += species.total > 0 || species.responds ? species.omega : 0;
    for (double& value : map.values) value /= mean;
    return map;
  }

  // From their files, so that those written before a restart are there too.
  void draw_spectra() const {
    const fs::path& folder = ledger().folder();
    const std::vector<SpectrumFile> files = spectrum_files(universe_);
    std::vector<fs::path> paths;
    for (int number = 0; const double redshift : settings_.spectra.redshifts) {
      const std::string stem = numbered_stem(folder, settings_.spectra.base, number++);
      for (const SpectrumFile& file : files) {
        const fs::path path = stem + spectrum_ending(file.name);
        if (file.source.species.empty() && universe_.epoch.is_past(redshift) && fs::exists(path))
          paths.push_back(path);
      }
    }
    std::ranges::sort(paths);  // As `weft plot` finds them.
    const fs::path linear = folder / linear_table_name(settings_);
    if (paths.empty() || !write_linear_table(linear, universe_, input_["cosmology"]))
      ledger().remove(linear);
    if (paths.empty()) {
      ledger().remove(folder / spectra_name);
    } else {
      write_chart(folder / spectra_name, spectra_chart(paths, linear));
    }
  }

  BlockMeans pixels_{universe_.cube, cells_in_a_pixel(settings_.side)};
};

}  // namespace

std::unique_ptr<CycleOutput> pictures(const Cosmos& cosmos) {
  return std::make_unique<Pictures>(cosmos);
}

}  // namespace weft::cosmology
