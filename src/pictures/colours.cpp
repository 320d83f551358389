#include "pictures/colours.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace weft {
namespace {

constexpr int shade_count = 255;  // Odd, so that one lies in the middle.

// From the perceptual Oklab space (Ottosson 2020), with the hue in degrees.
Colour from_oklab(double lightness, double chroma, double hue) {
  const double a = chroma * std::cos(hue * std::numbers::pi / 180);
  const double b = chroma * std::sin(hue * std::numbers::pi / 180);
  const double l = std::pow(lightness + 0.39634 * a + 0.21580 * b, 3);
  const double m = std::pow(lightness - 0.10556 * a - 0.06385 * b, 3);
  const double s = std::pow(lightness - 0.08948 * a - 1.29149 * b, 3);
  const auto encoded = [](double linear) {
    const double v = std::clamp(linear, 0.0, 1.0);
    const double curved = v < 0.0031308 ? 12.92 * v : 1.055 * std::pow(v, 1 / 2.4) - 0.055;
    return static_cast<std::uint8_t>(std::lround(255 * curved));
  };
  return {encoded(4.07674 * l - 3.30771 * m + 0.23097 * s),
          encoded(-1.26844 * l + 2.60976 * m - 0.34132 * s),
          encoded(-0.00420 * l - 0.70342 * m + 1.70761 * s)};
}

}  // namespace

std::vector<Colour> sequential_colours() {
  std::vector<Colour> colours(shade_count);
  for (int i = 0; i < shade_count; ++i) {
    const double s = i / (shade_count - 1.0);
    colours[i] = from_oklab(0.27 + 0.66 * s, 0.09 + 0.2 * (s - 0.35) * (s - 0.35), 305 - 203 * s);
  }
  return colours;
}

std::vector<Colour> diverging_colours() {
  std::vector<Colour> colours(shade_count);
  for (int i = 0; i < shade_count; ++i) {
    const double s = std::abs(2.0 * i / (shade_count - 1) - 1);
    const double hue = 2 * i < shade_count ? 228 + 36 * s : 58 - 40 * s;
    colours[i] = from_oklab(0.975 - 0.6 * s, 0.155 * std::sin(2.15 * s), hue);
  }
  return colours;
}

std::vector<Colour> glowing_colours() {
  std::vector<Colour> colours(shade_count);
  for (int i = 0; i < shade_count; ++i) {
    const double s = i / (shade_count - 1.0);
    colours[i] =
        from_oklab(0.12 + 0.87 * s, 0.03 + 0.56 * s * (1 - s), 265 + 205 * s * std::sqrt(s));
  }
  return colours;
}

}  // namespace weft
