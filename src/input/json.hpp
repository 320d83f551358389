// Reads JSON into a tree, as Fortran programs take it.
#pragma once

#include <filesystem>

#include "input/tree.hpp"

namespace weft::input {

// It takes comments after //, ! or # and between /* and */, trailing commas, and numbers such as
// 1d-3 and 2. as well. An entry that is null is left out. A mistake is an InputError that names its
// line.
Node read_json(const std::filesystem::path& file);

}  // namespace weft::input
