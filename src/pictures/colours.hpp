// The colours of pictures, and those that stand for values.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace weft {

using Colour = std::array<std::uint8_t, 3>;  // sRGB.

inline constexpr Colour paper{255, 255, 255};
inline constexpr Colour ink{40, 42, 48};
inline constexpr Colour grid_colour{226, 228, 232};

// Lightness changes evenly along each, so that equal steps in value look equal.
std::vector<Colour> sequential_colours();  // From dark purple to yellow.
std::vector<Colour> diverging_colours();   // From blue through white to red.
std::vector<Colour> glowing_colours();     // From black through purple and orange to white.

}  // namespace weft
