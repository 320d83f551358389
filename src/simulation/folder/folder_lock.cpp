#include "simulation/folder/folder_lock.hpp"

#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <fstream>
#include <string>
#include <system_error>
#include <tuple>

#include "base/errors.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

bool still_names(const fs::path& path, const Descriptor& opened) {
  struct stat held = {};
  struct stat named = {};
  return fstat(opened.number(), &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

}  // namespace

FolderLock::FolderLock(const fs::path& folder) : path_(fs::absolute(folder) / ".weft-lock") {
  for (fs::path part = path_.parent_path(); !fs::exists(part); part = part.parent_path())
    made_.push_back(part);
  while (!try_to_take(folder)) continue;
  folder_.emplace(folder, O_PATH);

  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  const std::string holder = fmt::format("process {} on {}\n", getpid(), host.data());
  // Only for the message, so a full disk may swallow it.
  std::ignore = pwrite(file_->number(), holder.data(), holder.size(), 0);
}

FolderLock::~FolderLock() {
  if (still_names(path_, *file_)) unlink(path_.c_str());
  file_.reset();
  for (const fs::path& folder : made_) rmdir(folder.c_str());
}

bool FolderLock::is_in_place() const { return still_names(path_.parent_path(), *folder_); }

// False if the last holder removed the file while this one was opening it.
bool FolderLock::try_to_take(const fs::path& folder) {
  fs::create_directories(folder);
  const int file = file_.emplace(path_, O_CREAT | O_RDWR).number();
  if (file < 0)
    throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
  // A file system without locks gives another error, and there a run has to do without.
  if (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    std::string holder;
    std::getline(std::ifstream(path_), holder);
    throw InputError({.file = folder.string()},
                     "another run is still running here" + (holder.empty() ? "" : ", as " + holder),
                     "wait for it to end or stop it, or name another folder with --output");
  }
  return still_names(path_, *file_);
}

}  // namespace weft
