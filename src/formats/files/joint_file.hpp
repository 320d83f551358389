// A binary file in which each rank fills its own places.
#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <fstream>
#include <span>

#include "ranks/communicator.hpp"

namespace weft {

// No file appears before `commit`, which throws any rank's failure to write on all ranks.
class JointFile {
 public:
  // Collective.
  JointFile(std::filesystem::path path, const Communicator& ranks);

  void write(std::int64_t place, std::span<const std::byte> bytes);
  // Collective. The file is not flushed to disk.
  void commit();

 private:
  void note_failure();

  std::filesystem::path path_;
  Communicator ranks_;
  std::fstream stream_;
  std::exception_ptr failure_;
};

}  // namespace weft
