// Writes the spectra at each of their redshifts, between those of the two cycles around it.
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "solvers/cosmology/outputs/numbered_output.hpp"
#include "solvers/cosmology/outputs/spectrum_files.hpp"

namespace weft::cosmology {
namespace {

// Of one cycle, in the order of `spectrum_files`.
struct Measurement {
  std::int64_t cycle = 0;
  double redshift = 0;
  std::vector<Spectrum> spectra;
};

class PowerSpectra : public NumberedOutput {
 public:
  explicit PowerSpectra(const Cosmos& cosmos)
      : NumberedOutput(cosmos, cosmos.universe.settings.spectra.base,
                       cosmos.universe.settings.spectra.redshifts) {
    if (!settings_.spectra.redshifts.empty()) spectrometer_.emplace(universe_, gravity_);
  }

  // A restart comes through here too, so that a checkpoint need hold no spectra.
  void before_moving() override {
    const auto is_due_next = [&](double redshift) { return universe_.epoch.is_due_next(redshift); };
    if (std::ranges::any_of(settings_.spectra.redshifts, is_due_next)) measure();
  }

 private:
  void write_set(const std::string& stem, double redshift) override {
    measure();
    // A run's first cycle has none before it, and its files give its own redshift.
    const bool interpolates = !earlier_.spectra.empty() && earlier_.cycle == latest_.cycle - 1;
    const double weight = (redshift - latest_.redshift) / (earlier_.redshift - latest_.redshift);
    std::vector<std::filesystem::path> paths;
    for (const std::string& ending : endings()) paths.emplace_back(stem + ending);
    ledger().claim_all(paths);
    ledger().on_root([&] {
      for (std::size_t i = 0; const SpectrumFile& file : spectrum_files(universe_)) {
        Spectrum spectrum = latest_.spectra[i];
        for (std::size_t bin = 0; bin < spectrum.size() && interpolates; ++bin) {
          spectrum[bin].power =
              std::lerp(spectrum[bin].power, earlier_.spectra[i][bin].power, weight);
        }
        write_spectrum(paths[i], file.title, interpolates ? redshift : latest_.redshift, spectrum);
        ++i;
      }
    });
  }

  [[nodiscard]] std::vector<std::string> endings() const override {
    std::vector<std::string> endings;
    for (const SpectrumFile& file : spectrum_files(universe_))
      endings.push_back(spectrum_ending(file.name));
    return endings;
  }

  // Once in a cycle, and once for each source.
  void measure() {
    const Epoch& epoch = universe_.epoch;
    if (!spectrometer_ || (!latest_.spectra.empty() && latest_.cycle == epoch.cycle)) return;
    const auto timed = universe_.cube.engine().timers.scope("spectra");
    earlier_ = std::exchange(latest_, {epoch.cycle, epoch.redshift()});
    std::vector<Spectrum>& spectra = latest_.spectra;
    const std::vector<SpectrumFile> files = spectrum_files(universe_);
    for (const SpectrumFile& file : files) {
      const auto first =
          std::ranges::find(files, file.source, &SpectrumFile::source) - files.begin();
      spectra.push_back(first < std::ssize(spectra) ? spectra[first]
                                                    : spectrometer_->measure(file.source));
    }
    for (std::size_t i = 0; i < files.size(); ++i) {
      // Sampled baryons may weigh nothing.
      const double scale = files[i].unit > 0 ? 1 / files[i].unit : 0;
      for (SpectrumBin& bin : spectra[i]) {
        bin.power *= scale;
        bin.power_error *= scale;
      }
    }
  }

  std::optional<Spectrometer> spectrometer_;
  Measurement earlier_;
  Measurement latest_;
};

}  // namespace

std::unique_ptr<CycleOutput> power_spectra(const Cosmos& cosmos) {
  return std::make_unique<PowerSpectra>(cosmos);
}

}  // namespace weft::cosmology
