// Finds and runs a compiler or another program, which cannot outlive this one.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace weft {

// A variable's value, or nothing.
std::string environment(const char* name);
// On the PATH, unless the name has a slash. Empty if there is none.
std::filesystem::path find_program(const std::string& name);

// Whether it ended with status 0. The first word is its path, and its errors go to `log`.
bool run_program(std::vector<std::string> words, const std::filesystem::path& log);
// The first of a compiler's messages that blames a line of the source, as FILE:LINE:COLUMN: error:
// does, or that says the compiler crashed on it.
std::string first_mistake(const std::filesystem::path& log);

}  // namespace weft
