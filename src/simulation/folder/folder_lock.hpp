// A live run's hold on its output folder.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "base/descriptor.hpp"

namespace weft {

// For one rank. The system releases it however the process ends, so none is ever stale.
class FolderLock {
 public:
  // Makes the folder if need be. Throws an InputError if another run holds it.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  // Leaves no trace: the folders that it made go too, if they are still empty.
  ~FolderLock();

  // False once the folder has been moved or removed.
  [[nodiscard]] bool is_in_place() const;

 private:
  bool try_to_take(const std::filesystem::path& folder);

  std::filesystem::path path_;
  std::vector<std::filesystem::path> made_;  // The deepest first.
  std::optional<Descriptor> file_;
  std::optional<Descriptor> folder_;
};

}  // namespace weft
