// Writes a whole HDF5 file on all ranks, or reads one, so that the ranks fail together.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <optional>
#include <string>

#include "base/errors.hpp"
#include "formats/files/files.hpp"
#include "formats/hdf5/hdf5_datasets.hpp"

namespace weft::hdf5 {

// A file that gets its name once it is whole. All members are collective, and so is closing, which
// must therefore wait until all ranks know of a failure.
class Draft {
 public:
  Draft(std::filesystem::path path, std::int64_t bytes, const Communicator& ranks)
      : path_(std::move(path)), ranks_(ranks) {
    attempt([&] { file_.emplace(create_file(draft_of(path_), ranks_)); });
    // Once a write has failed, HDF5 cannot close the file. So a full disk is found beforehand.
    attempt([&] {
      if (ranks_.is_root()) reserve_draft(path_, bytes);
    });
  }

  // All calls of HDF5 belong in such work, `add` too.
  void attempt(const std::function<void()>& work) const {
    ranks_.together([&] {
      try {
        work();
      } catch (const Failure&) {
        throw SharedError(
            fmt::format("cannot write {}: check that the disk has room", path_.string()));
      }
    });
  }

  [[nodiscard]] hid_t file() const { return *file_; }
  hid_t add(const std::string& link, hid_t type, const Lengths& lengths) {
    return datasets_.emplace_back(create_dataset(file(), link, type, lengths));
  }

  void publish(Flush flush) {
    attempt([&] {
      datasets_.clear();
      if (flush == Flush::now) checked(H5Fflush(file(), H5F_SCOPE_GLOBAL));
    });
    attempt([&] { checked(H5Fclose(file_->release())); });
    ranks_.together([&] {
      if (ranks_.is_root()) publish_draft(path_, flush);
    });
  }

 private:
  std::filesystem::path path_;
  Communicator ranks_;
  std::optional<Handle> file_;
  std::vector<Handle> datasets_;
};

// Collective. A failure of HDF5 is an InputError with this fix.
inline void reading(const std::filesystem::path& path, const Communicator& ranks,
                    const std::string& fix, const std::function<void(hid_t file)>& read) {
  ranks.together([&] {
    const MappedFile readable(path);  // HDF5 would not say why a file cannot be opened.
    try {
      read(open_file(path));
    } catch (const Failure&) {
      throw InputError({.file = path.string()}, "the file is cut short, damaged or not HDF5", fix);
    }
  });
}

inline bool holds(hid_t file, const std::string& link) {
  return checked(H5Lexists(file, link.c_str(), H5P_DEFAULT)) > 0;
}

}  // namespace weft::hdf5
