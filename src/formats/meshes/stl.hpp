// Reads the closed surfaces of an STL file, as text or binary.
#pragma once

#include <filesystem>

#include "mesh/bodies/shells.hpp"

namespace weft {

// By its contents or, so that a damaged one is refused as such, by its name.
bool is_stl(const std::filesystem::path& path);

// The normals in the file are not used. Throws an InputError, with the place of a hole if the
// surface is not closed.
bodies::Shells read_stl(const std::filesystem::path& path);

}  // namespace weft
