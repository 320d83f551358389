// What a settings.ini may say beyond the declared keys: other names, and features that weft lacks.
#pragma once

#include <string>
#include <vector>

#include "input/ini.hpp"

namespace weft::cosmology {

// The first with one of these keys, which commas part; else null.
const input::IniEntry* find_any(const std::vector<input::IniEntry>& entries, std::string_view keys);

// Whether this is a key of gevolution's that changes nothing here. Throws if it asks for a feature
// that weft lacks.
bool asks_for_nothing(const input::IniEntry& entry);
// The keys that `asks_for_nothing` knows.
std::vector<std::string> undeclared_keys();

// Puts gevolution's main names in place of the others in a declared key's value, and throws if that
// asks for a feature that weft lacks.
input::IniEntry with_main_names(input::IniEntry entry);

// The settings that gevolution writes at a hibernation point misname the neutrinos' keys, and give
// light cones in units of the box. This mends those, and leaves other files as they are.
void mend_hibernation_settings(input::IniFile& file);

}  // namespace weft::cosmology
