// Draws a square map of a quantity that spans many powers of ten as a PNG.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace weft {

// A periodic square, whose colours are logarithmic.
struct LogMap {
  std::string title;
  std::string caption;
  std::string value_label;
  std::string length_unit;
  double length = 1;  // Of a side.
  int side = 0;
  std::vector<double> values;  // Row by row, rightwards and upwards from the corner.
};

void write_log_map(const std::filesystem::path& path, const LogMap& map);

}  // namespace weft
