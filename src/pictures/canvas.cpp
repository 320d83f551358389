#include "pictures/canvas.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ostream>
#include <stdexcept>
#include <unordered_map>

#include "formats/files/files.hpp"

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

double pen_for(double text_size) { return text_size * 0.058 + 0.5; }

double distance_to(const Stroke& stroke, double x, double y) {
  const double dx = stroke.x1 - stroke.x0;
  const double dy = stroke.y1 - stroke.y0;
  const double along = ((x - stroke.x0) * dx + (y - stroke.y0) * dy) / (dx * dx + dy * dy + 1e-12);
  const double nearest = std::clamp(along, 0.0, 1.0);
  return std::hypot(x - stroke.x0 - nearest * dx, y - stroke.y0 - nearest * dy);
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

Canvas::Canvas(int width, int height, Colour background)
    : width_(width), height_(height), pixels_(width * height, background) {}

void Canvas::fill(int left, int top, int width, int height, Colour colour) {
  for (int y = std::max(top, 0); y < std::min(top + height, height_); ++y) {
    for (int x = std::max(left, 0); x < std::min(left + width, width_); ++x) {
      pixels_[y * width_ + x] = colour;
    }
  }
}

void Canvas::write(std::string_view text, double x, double baseline, double size, Align align,
                   Colour colour) {
  const Lettering lettering = letter(text);
  const double left = x - lettering.width * size * static_cast<int>(align) / 2;
  std::vector<Stroke> strokes = lettering.strokes;
  for (auto& [x0, y0, x1, y1] : strokes) {
    x0 = left + x0 * size;
    y0 = baseline - y0 * size;
    x1 = left + x1 * size;
    y1 = baseline - y1 * size;
  }
  draw(strokes, pen_for(size), colour);
}

void Canvas::write_upwards(std::string_view text, double baseline, double middle, double size,
                           Colour colour) {
  Lettering lettering = letter(text);
  const double start = middle + lettering.width * size / 2;
  for (Stroke& stroke : lettering.strokes) {
    const auto [x0, y0, x1, y1] = stroke;
    stroke = {baseline - y0 * size, start - x0 * size, baseline - y1 * size, start - x1 * size};
  }
  draw(lettering.strokes, pen_for(size), colour);
}

void Canvas::draw(std::span<const Stroke> strokes, double pen, Colour colour) {
  const auto span = [](double a, double b, double margin, int pixels) {
    return std::pair(std::max(static_cast<int>(std::min(a, b) - margin), 0),
                     std::min(static_cast<int>(std::max(a, b) + margin) + 1, pixels));
  };

  std::unordered_map<int, double> covers;  // Where strokes overlap, the darker one counts.
  for (const Stroke& stroke : strokes) {
    const auto [first_x, end_x] = span(stroke.x0, stroke.x1, pen, width_);
    const auto [first_y, end_y] = span(stroke.y0, stroke.y1, pen, height_);
    for (int row = first_y; row < end_y; ++row) {
      for (int column = first_x; column < end_x; ++column) {
        double& cover = covers[row * width_ + column];
        cover = std::clamp(pen - distance_to(stroke, column + 0.5, row + 0.5), cover, 1.0);
      }
    }
  }
  for (const auto& [pixel, cover] : covers) {
    for (int c = 0; c < 3; ++c) {
      std::uint8_t& channel = pixels_[pixel][c];
      channel = static_cast<std::uint8_t>(std::lround(channel + cover * (colour[c] - channel)));
    }
  }
}

void Canvas::save_png(const std::filesystem::path& path) const {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(width_),
                  .height = static_cast<png_uint_32>(height_),
                  .format = PNG_FORMAT_RGB,
                  .flags = PNG_IMAGE_FLAG_FAST};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels_.data(), 0, nullptr) == 0) {
    throw std::runtime_error("cannot encode " + path.string() + ": " + image.message);
  }
  write_atomically(
      path, [&](std::ostream& out) { out << std::string_view(bytes.data(), size); }, Flush::later);
}

}  // namespace weft
