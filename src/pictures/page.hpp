// A white page on which Cairo draws, and the PNG file that it becomes.
#pragma once

#include <cairo.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "pictures/colours.hpp"

namespace weft {

// Rightwards and downwards from the top left.
struct Pixel {
  double x, y;
};

struct Pen {
  Colour colour;
  double width;
  bool is_dashed = false;
};

enum class Align : std::uint8_t { left, centre, right };

struct Lettering {
  double size;
  Align align = Align::left;
  double room = 1e4;  // A longer text is set smaller, and at last cut short.
  bool runs_upwards = false;
};

// Any bytes may be given as text. What is not UTF-8 appears as a replacement character.
double width_of(std::string_view text, double size);

class Page {
 public:
  Page(int width, int height);

  // The pixel must lie on the page.
  void set(int x, int y, Colour colour) {
    pixels_[y * width_ + x] = colour[0] << 16 | colour[1] << 8 | colour[2];
  }
  void fill(double left, double top, double width, double height, Colour colour);
  void fill(const std::vector<Pixel>& polygon, Colour colour);
  void stroke(const std::vector<Pixel>& line, const Pen& pen);
  // `at` is level with the middle of a digit.
  void write(std::string_view text, Pixel at, const Lettering& lettering);
  // The title begins at `at`, and the caption ends `width` further on.
  void write_heading(std::string_view title, std::string_view caption, Pixel at, double width,
                     double size);

  void save_png(const std::filesystem::path& path) const;

 private:
  void trace(const std::vector<Pixel>& line, Colour colour);

  int width_;
  std::vector<std::uint32_t> pixels_;
  std::unique_ptr<cairo_t, decltype(&cairo_destroy)> cairo_{nullptr, cairo_destroy};
};

}  // namespace weft
