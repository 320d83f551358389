// Runs another program, which cannot outlive this one.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace weft {

// Whether it ended with status 0. The first word is its path, and its errors go to `log`.
bool run_program(std::vector<std::string> words, const std::filesystem::path& log);

}  // namespace weft
