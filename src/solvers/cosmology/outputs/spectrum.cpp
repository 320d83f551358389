#include "solvers/cosmology/outputs/spectrum.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>

namespace weft::cosmology {
namespace {

using std::numbers::pi;

double k_squared_at(int n) { return (2 * pi * n) * (2 * pi * n); }

std::vector<kernel::AxisWave> axis_waves(int side, bool sharpens) {
  std::vector<kernel::AxisWave> waves;
  for (int index = 0; index < side; ++index) {
    const int n = std::min(index, side - index);
    const double angle = pi * n / side;
    waves.push_back(
        {k_squared_at(n), sharpens && n > 0 ? std::pow(angle / std::sin(angle), 2) : 1});
  }
  return waves;
}

// Enough to fill the device, unless their bins would take much of its memory.
int teams_for(const Device& device, int bins) {
  constexpr int most_bins = 1 << 19;
  return std::clamp(most_bins / bins, 1, device.features().is_gpu() ? 256 : device.threads());
}

double deviation(double sum, double sum_of_squares, double count) {
  return std::sqrt(std::max(sum_of_squares / count - std::pow(sum / count, 2), 0.0));
}

}  // namespace

Spectrometer::Spectrometer(Universe& universe, Gravity& gravity)
    : universe_(universe),
      gravity_(gravity),
      bins_(universe.settings.spectra.bins),
      teams_(std::min(teams_for(universe.cube.device(), bins_),
                      static_cast<int>(universe.cube.mode_rows()))),
      plain_waves_(universe.cube.device(), axis_waves(universe.cube.side(), false)),
      sharpened_waves_(universe.cube.device(), axis_waves(universe.cube.side(), true)),
      sums_(universe.cube.device(), Index{std::max(teams_, 1)} * bins_),
      bin_power_(universe.cube.kernel<kernel::BinArguments<void>>(
          "solvers/cosmology/outputs/bins.kernel.hpp", "BinPower")) {}

Spectrum Spectrometer::measure(const SpectrumSource& source) {
  const double per_cell = 1 / static_cast<double>(universe_.cube.cells());
  const Quantity quantity = source.quantity;
  if (quantity == Quantity::tensor) {
    Spectrum spectrum;
    gravity_.with_tensor_modes([&](const Modes& h) { spectrum = bin(h, h, 1, plain_waves_); });
    return spectrum;
  }
  if (quantity == Quantity::vector) {
    const Modes shift = transform(grids::each_of(universe_.shift));
    return bin(shift, shift, per_cell / std::pow(universe_.epoch.a, 2), plain_waves_);
  }
  const Modes first = transform(gravity_.field(quantity, source.species));
  const Modes second =
      source.crossed.empty() ? first : transform(gravity_.field(quantity, source.crossed), 1);
  const bool is_density = quantity == Quantity::energy || quantity == Quantity::density;
  return bin(first, second, per_cell, is_density ? sharpened_waves_ : plain_waves_);
}

Modes Spectrometer::transform(const std::vector<CubeField*>& fields, int first_spare) {
  const Modes spare = gravity_.spare_modes();
  Modes modes(spare.begin() + first_spare, spare.begin() + first_spare + std::ssize(fields));
  universe_.fourier.forward(fields, modes);
  return modes;
}

Spectrum Spectrometer::bin(const Modes& first, const Modes& second, double scale,
                           const Buffer<kernel::AxisWave>& waves) {
  const grids::Cube& cube = universe_.cube;
  kernel::BinArguments<void> arguments{.components = static_cast<int>(first.size()),
                                       .waves = waves.data(),
                                       .largest_k_squared = 3 * k_squared_at(cube.side() / 2),
                                       .rod = cube.mode_rod(),
                                       .bins = bins_,
                                       .teams = teams_,
                                       .sums = sums_.data()};
  for (int c = 0; c < arguments.components; ++c) {
    const bool is_off_diagonal = arguments.components == 6 && (c == 1 || c == 2 || c == 4);
    arguments.first[c] = first[c]->data();
    arguments.second[c] = second[c]->data();
    arguments.weights[c] = (is_off_diagonal ? 2 : 1) * scale * scale / (2 * pi * pi);
  }
  sums_.zero();
  bin_power_.launch(teams_, arguments);

  constexpr std::size_t width = sizeof(kernel::BinSums) / sizeof(double);
  std::vector<double> totals(width * bins_);
  for (std::size_t place = 0; const kernel::BinSums& sums : sums_.to_host()) {
    for (const double sum : std::bit_cast<std::array<double, width>>(sums)) totals[place++] += sum;
    if (place == totals.size()) place = 0;
  }
  cube.ranks().reduce(totals, Combine::sum);

  const double boxsize = universe_.settings.model.boxsize;
  Spectrum spectrum;
  for (std::size_t place = 0; place < totals.size(); place += width) {
    kernel::BinSums sums{};
    std::memcpy(&sums, &totals[place], sizeof sums);
    const auto [modes, k, k_squared, power, power_squared] = sums;
    if (modes == 0) continue;
    spectrum.push_back(
        {k / modes / boxsize, power / modes, deviation(k, k_squared, modes) / boxsize,
         deviation(power, power_squared, modes) / std::sqrt(modes), std::llround(modes)});
  }
  return spectrum;
}

}  // namespace weft::cosmology
