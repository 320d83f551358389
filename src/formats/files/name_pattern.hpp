// The names of a family of files.
#pragma once

#include <charconv>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace weft {

struct NamePattern {
  std::string start;  // From some folder, and taken literally.
  std::string rest;   // As in bash's extended patterns, where +([0-9]) is a number.

  [[nodiscard]] bool matches(const std::filesystem::path& folder,
                             const std::filesystem::path& file) const;
  // Those that exist, in the order of their names.
  [[nodiscard]] std::vector<std::filesystem::path> files_in(
      const std::filesystem::path& folder) const;
};

using NamePatterns = std::vector<NamePattern>;

// That follows the last underscore.
inline std::int64_t number_in_name(const std::filesystem::path& file) {
  const std::string name = file.filename().string();
  std::int64_t number = -1;
  std::from_chars(name.data() + name.rfind('_') + 1, name.data() + name.size(), number);
  return number;
}

inline NamePatterns operator+(NamePatterns names, const NamePatterns& more) {
  names.insert(names.end(), more.begin(), more.end());
  return names;
}

}  // namespace weft
