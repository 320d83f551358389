// The tree of nodes in a CGNS file, whether ADF or HDF5 holds it.
//
// This is the library's lower level, which reads parts of arrays, and files of any version. The
// upper level refuses those that are newer than itself.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "base/errors.hpp"

namespace weft::cgns {

class File;

// Whatever is wrong with it is an InputError that gives its path.
struct Node {
  std::shared_ptr<const File> file;
  double id = 0;
  std::string path;
  std::string name;
  std::string label;  // Its kind, such as Zone_t.

  [[nodiscard]] std::vector<Node> children() const;
  [[nodiscard]] Place place() const;
  // The number of its values.
  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::vector<std::int64_t> integers(std::int64_t first, std::int64_t count) const;
  [[nodiscard]] std::vector<double> reals(std::int64_t first, std::int64_t count) const;

  [[noreturn]] void fail(
      const std::string& problem,
      const std::string& fix = "the file is cut short or damaged: copy or save it again") const;
};

// Its root.
Node open(const std::filesystem::path& path);

}  // namespace weft::cgns
