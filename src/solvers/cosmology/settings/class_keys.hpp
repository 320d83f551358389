// The keys that a settings.ini may hold for CLASS, which reads the same file. With a table,
// CLASS has read those that change the universe; without one, nobody has.
#pragma once

#include <string>
#include <vector>

#include "input/ini.hpp"

namespace weft::cosmology {

std::vector<std::string> class_keys();

// Those of weft's keys that a file with a table holds only for CLASS, as it has gevolution's too.
std::vector<std::string> keys_for_class_alone(const std::vector<input::IniEntry>& entries);

// Throws if one that weft does not read asks for another universe than weft would run.
void refuse_class_physics(const std::vector<input::IniEntry>& entries);

}  // namespace weft::cosmology
