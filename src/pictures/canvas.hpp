// An image to draw on, the colours for values, and the PNG file that it becomes.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "pictures/font.hpp"

namespace weft {

using Colour = std::array<std::uint8_t, 3>;  // sRGB.

inline constexpr Colour paper{255, 255, 255};
inline constexpr Colour ink{40, 42, 48};
inline constexpr Colour grid_colour{226, 228, 232};

// Lightness changes evenly along each, so that equal steps in value look equal.
std::vector<Colour> sequential_colours();  // From dark purple to yellow.
std::vector<Colour> diverging_colours();   // From blue through white to red.
std::vector<Colour> glowing_colours();     // From black through purple and orange to white.

enum class Align : std::uint8_t { left, centre, right };

// Pixels count rightwards and downwards from the top left.
class Canvas {
 public:
  Canvas(int width, int height, Colour background);

  // Whatever lies outside the canvas is left out.
  void fill(int left, int top, int width, int height, Colour colour);
  // In pixels. The ink fades out at `pen` from a stroke.
  void draw(std::span<const Stroke> strokes, double pen, Colour colour);
  // `size` is the height of a capital.
  void write(std::string_view text, double x, double baseline, double size, Align align,
             Colour colour);
  // Upwards, and centred on `middle`.
  void write_upwards(std::string_view text, double baseline, double middle, double size,
                     Colour colour);

  void save_png(const std::filesystem::path& path) const;

 private:
  int width_;
  int height_;
  std::vector<Colour> pixels_;
};

}  // namespace weft
