// What the axes of space are called.
#pragma once

#include <string_view>

namespace weft {

inline constexpr std::string_view axis_names = "xyz";

}  // namespace weft
