// Refuses a case that is nested more deeply, or has larger tables, than base/limits.hpp allows.
#pragma once

#include <cstddef>
#include <string_view>

#include "base/errors.hpp"

namespace weft::input {

void check_nesting(std::size_t depth, const Place& place);
// Every value below a key repeats it in its own place.
void check_key(std::string_view name, const Place& table);
void check_entries(std::size_t count, const Place& table);
// toml++ bounds its recursion on brackets but not on dots, so this comes before it.
void check_dotted_keys(std::string_view toml, Place place);

}  // namespace weft::input
