// A binary file in which each rank fills its own places.
#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <fstream>
#include <memory>
#include <span>

#include "base/descriptor.hpp"
#include "formats/files/files.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// No file appears before `commit`, which throws any rank's failure to write on all ranks.
class JointFile {
 public:
  // Collective.
  JointFile(std::filesystem::path path, const Communicator& ranks);

  void write(std::int64_t place, std::span<const std::byte> bytes);
  // Collective.
  void commit(Flush flush = Flush::later);

 private:
  void open(std::ios::openmode mode);
  void note_failure(bool has_failed);

  std::filesystem::path path_;
  Communicator ranks_;
  std::fstream stream_;  // A rank that has nothing to write does not open it.
  std::unique_ptr<Descriptor> descriptor_;
  bool needs_locks_ = false;
  std::exception_ptr failure_;
};

}  // namespace weft
