// Matches the tables under [boundary] to a mesh's boundaries.
#pragma once

#include <string>
#include <vector>

#include "input/value.hpp"

namespace weft {

// For each boundary, its own table or else `default`. A table without a boundary is an InputError,
// and so is a boundary without a table, whose fix lists the `types`.
std::vector<input::Value> boundary_tables(const input::Value& table,
                                          const std::vector<std::string>& boundaries,
                                          const std::vector<std::string>& types);

}  // namespace weft
