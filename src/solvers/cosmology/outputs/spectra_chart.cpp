#include "solvers/cosmology/outputs/spectra_chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <numbers>

#include "base/text.hpp"
#include "solvers/cosmology/outputs/spectrum_files.hpp"

namespace weft::cosmology {
namespace {

namespace fs = std::filesystem;

// Nothing if it is not a spectrum.
std::optional<double> redshift_in(const fs::path& path) {
  constexpr std::string_view mark = "# redshift z=";
  std::ifstream file(path);
  std::array<std::array<char, 200>, 2> lines{};
  for (auto& line : lines) file.getline(line.data(), line.size());
  const std::string_view second = trimmed(lines[1].data(), " \r");
  const bool is_spectrum =
      std::string_view(lines[0].data()).find("power spectrum") != std::string_view::npos;
  if (!is_spectrum || !second.starts_with(mark)) return std::nullopt;
  const std::optional<double> redshift = number_in(second.substr(mark.size()));
  return redshift && std::isfinite(*redshift) ? redshift : std::nullopt;
}

// Merges bins that a logarithmic axis would crowd, and leaves out the corners beyond Nyquist's k.
Curve curve_of(const Spectrum& spectrum) {
  constexpr double points_in_a_decade = 16;
  std::map<long, std::array<double, 3>> merged;
  for (const SpectrumBin& bin : spectrum) {
    const double share = bin.k / spectrum.back().k * std::numbers::sqrt3;
    if (share > 1 && !merged.empty()) break;
    auto& [modes, k, power] = merged[std::lround(points_in_a_decade * std::log10(share) - 0.5)];
    const auto weight = static_cast<double>(bin.modes);
    modes += weight;
    k += weight * bin.k;
    power += weight * bin.power;
  }
  Curve curve;
  for (const auto& [place, sums] : merged) curve.push_back({sums[1] / sums[0], sums[2] / sums[0]});
  return curve;
}

double trusted_wavenumber(const Spectrum& spectrum) {
  constexpr double mean_over_nyquist = 0.9606;  // Of all the modes in a cube.
  double sum = 0;
  double modes = 0;
  for (const SpectrumBin& bin : spectrum) {
    sum += static_cast<double>(bin.modes) * bin.k;
    modes += static_cast<double>(bin.modes);
  }
  return modes > 0 ? trusted_share * sum / modes / mean_over_nyquist : 0;
}

Curve linear_curve(const LinearCurves& curves, double redshift, const std::string& quantity) {
  for (const auto& [own, by_quantity] : curves) {
    if (std::abs((1 + own) / (1 + redshift) - 1) < 1e-5 && by_quantity.contains(quantity))
      return by_quantity.at(quantity);
  }
  return {};
}

}  // namespace

std::vector<fs::path> find_spectra(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const auto& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    if (entry.path().extension() == ".dat" && entry.is_regular_file() && redshift_in(entry))
      files.push_back(entry);
  }
  std::ranges::sort(files);
  return files;
}

fs::path find_linear_table(const fs::path& folder) {
  for (const auto& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    if (entry.path().string().ends_with("_linear.dat")) return entry;
  }
  return {};
}

std::string quantity_in(const fs::path& spectrum) {
  const std::string stem = spectrum.stem().string();
  return stem.substr(stem.rfind('_') + 1);
}

Chart spectra_chart(const std::vector<fs::path>& spectra, const fs::path& linear_table) {
  std::vector<std::string> quantities;
  std::map<double, std::map<std::string, fs::path>, std::greater<>> by_redshift;
  for (const fs::path& file : spectra) {
    const std::string quantity = quantity_in(file);
    if (std::ranges::count(quantities, quantity) == 0) quantities.push_back(quantity);
    by_redshift[redshift_in(file).value_or(0)][quantity] = file;
  }
  std::ranges::stable_partition(quantities,
                                [](const auto& name) { return name.starts_with("delta"); });
  quantities.resize(std::min<std::size_t>(quantities.size(), Chart::most_panels));

  Chart chart{.title = "Dimensionless power spectra",
              .x_label = "k (h/Mpc)",
              .has_log_x = true,
              .has_log_y = true};
  for (const std::string& quantity : quantities) chart.panels.push_back({"Power of " + quantity});
  const LinearCurves linear = read_linear_table(linear_table);
  const auto times = std::ssize(by_redshift);
  const auto curves = std::min<std::ptrdiff_t>(times, Chart::most_curves);
  for (std::ptrdiff_t curve = 0; curve < curves; ++curve) {
    auto& [redshift, files] = *std::next(
        by_redshift.begin(), curve * (times - 1) / std::max<std::ptrdiff_t>(curves - 1, 1));
    chart.legend.push_back(fmt::format("z = {:.3g}", redshift));
    for (std::size_t i = 0; i < quantities.size(); ++i) {
      chart.panels[i].curves.push_back(curve_of(read_spectrum(files[quantities[i]])));
      chart.panels[i].guides.push_back(linear_curve(linear, redshift, quantities[i]));
    }
  }
  chart.guide_label = "Linear";
  chart.limit = trusted_wavenumber(read_spectrum(spectra.front()));
  chart.caption = fmt::format("The mesh is trusted up to k = {:.2g} h/Mpc", chart.limit);
  return chart;
}

}  // namespace weft::cosmology
