// The files that a case reads, which no run of it may remove or replace.
#pragma once

#include <filesystem>
#include <set>

#include "input/case.hpp"

namespace weft {

class InputFiles {
 public:
  InputFiles() = default;
  // The case file, and any that a string in it names.
  InputFiles(const std::filesystem::path& case_file, const input::Case& input);

  // By whatever path. The numbered parts of a Gadget file or of a Nek series count as one.
  [[nodiscard]] bool include(const std::filesystem::path& file) const;

 private:
  void add(const std::filesystem::path& file);
  void add_named_in(const input::Value& value);

  std::set<std::filesystem::path> wholes_;
};

}  // namespace weft
