// Draws a slice in colours as a PNG, with axes and a colour bar.
#pragma once

#include <filesystem>
#include <string>

#include "pictures/slice.hpp"
#include "pictures/value_range.hpp"

namespace weft {

// The colours diverge about zero if the values take both signs, and their limits ignore the most
// extreme pixels. The picture's size depends on no value or text, and is even, as encoders of
// movies need it to be.
void write_slice(const std::filesystem::path& path, const Slice& slice, const std::string& title,
                 const std::string& caption, ValueRange& range);

}  // namespace weft
