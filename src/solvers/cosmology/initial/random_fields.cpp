#include "solvers/cosmology/initial/random_fields.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

namespace weft::cosmology {
namespace {

using Complex = std::complex<double>;
using std::numbers::pi;

// Turns rows of noise into rows of one field's modes.
class Shaper {
 public:
  Shaper(const RandomField& field, int side) : field_(field), side_(side) {
    for (int n = 0; n <= side / 2; ++n) {
      const double angle = pi * n / side;
      shifts_.push_back(std::polar(1., 2 * angle));
      windows_.push_back(field.is_smoothed && n > 0 ? std::sin(angle) / angle : 1);
    }
  }

  // The noise starts at x = 0, and the modes at `first`.
  void shape(int first, int y, int z, std::span<const Complex> noise,
             std::span<Complex> modes) const {
    std::array<Complex, 3> along_x{};
    for (int k = 0; k < 3; ++k) {
      for (int j = 0; j < 3; ++j) {
        const Complex phase = phases(z)[k] * phases(y)[j];
        for (int i = 0; i < 3; ++i) along_x[i] += field_.response[k][j][i] * phase;
      }
    }
    const double factor = windows_[std::abs(y)] * windows_[std::abs(z)] / side_ / side_;
    for (int x = std::max(first, y == 0 && z == 0 ? 1 : 0); x < std::ssize(noise); ++x) {
      const Complex response =
          along_x[0] * shifts_[x] + along_x[1] + along_x[2] * std::conj(shifts_[x]);
      const double amplitude = field_.amplitude(2 * pi * std::sqrt(x * x + y * y + z * z));
      modes[x - first] =
          noise[x] * std::conj(response) * (amplitude * factor * windows_[x] / std::norm(response));
    }
  }

 private:
  // Of a stencil's three points.
  [[nodiscard]] std::array<Complex, 3> phases(int n) const {
    const Complex shift = n < 0 ? std::conj(shifts_[-n]) : shifts_[n];
    return {shift, 1, std::conj(shift)};
  }

  const RandomField& field_;
  int side_;
  std::vector<Complex> shifts_;
  std::vector<double> windows_;
};

}  // namespace

int Domain::row_length(int y, int z) const {
  const int limit = side / 2 - 1;
  if (std::abs(y) >= limit || std::abs(z) >= limit) return 0;
  if (!is_sphere) return limit;
  return static_cast<int>(std::ceil(std::sqrt(std::max(0, limit * limit - y * y - z * z))));
}

double Domain::largest_wavenumber() const {
  const int limit = side / 2 - 1;
  return 2 * pi * (is_sphere ? std::sqrt(limit * limit - 1) : std::numbers::sqrt3 * (limit - 1));
}

void draw_fields(const std::vector<RandomField>& fields, const Noise& noise, const Domain& domain,
                 Universe& universe, Gravity& gravity) {
  const int side = domain.side;
  const kernel::ModeRod rod = universe.cube.mode_rod();
  const std::size_t length = rod.x.count;
  const auto wave_number = [&](int index) { return index <= side / 2 ? index : index - side; };
  std::vector<CubeModes*> modes = gravity.spare_modes();
  modes.resize(fields.size());
  std::vector<Shaper> shapers;
  std::vector<CubeField*> targets;
  for (const RandomField& field : fields) {
    shapers.emplace_back(field, side);
    targets.push_back(field.field);
  }

  std::vector<std::vector<Complex>> planes(fields.size());
  std::vector<Complex> row;
  for (int plane = 0; plane < side; ++plane) {
    for (std::vector<Complex>& values : planes) values.assign(length * rod.y.count, 0);
    for (int place = 0; place < rod.y.count; ++place) {
      const int y = wave_number(rod.y.first + place);
      const int z = wave_number(plane);
      row.resize(std::min(domain.row_length(y, z), rod.x.end()));
      if (std::ssize(row) <= rod.x.first) continue;
      noise.draw_row(y, z, row);
      for (std::size_t i = 0; i < fields.size(); ++i) {
        shapers[i].shape(rod.x.first, y, z, row,
                         std::span(planes[i]).subspan(place * length, length));
      }
    }
    for (std::size_t i = 0; i < fields.size(); ++i) modes[i]->upload(plane, planes[i]);
  }
  universe.fourier.backward(modes, targets);
  universe.cube.fill_ghosts(targets);
}

}  // namespace weft::cosmology
