// Turns a file of fixed-form Fortran into whole statements, with its includes and macros.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace weft::incompressible::nek5000 {

struct SourceLine {
  std::string text;  // In lower case and without blanks, but for what stands in quotes.
  std::string place;
  bool is_long = false;  // It passes column 72, where only some compilers stop.
};

// Throws if some of the code cannot be seen.
std::vector<SourceLine> read_fortran(const std::filesystem::path& file);

}  // namespace weft::incompressible::nek5000
