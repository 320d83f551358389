// Writes pixels as a PNG, compressed for speed.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <span>

namespace weft {

// Each is 0xRRGGBB in sRGB, row by row from the top.
void write_png(std::ostream& out, std::span<const std::uint32_t> pixels, int width);

}  // namespace weft
