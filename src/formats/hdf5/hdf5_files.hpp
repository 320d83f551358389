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

// A file that gets its name once it is whole. All members but the destructor are collective.
class Draft {
 public:
  Draft(std::filesystem::path path, const Communicator& ranks,
        std::string fix = "check that the disk has room")
      : path_(std::move(path)), ranks_(ranks), fix_(std::move(fix)) {
    attempt([&] { file_.emplace(create_file(draft_of(path_), ranks_)); });
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (!file_) return;
    // Closing waits for the other ranks, which an exception may not have reached.
    if (ranks_.size() > 1 && std::uncaught_exceptions() > 0) file_->release();
    std::error_code ignored;
    if (ranks_.is_root()) std::filesystem::remove(draft_of(path_), ignored);
  }

  // Once a write has failed, HDF5 cannot close the file. So a full disk is found beforehand.
  void reserve_more(std::int64_t bytes) {
    reserved_ += bytes;
    ranks_.together([&] {
      if (ranks_.is_root()) reserve_draft(path_, reserved_);
    });
  }

  // All calls of HDF5 belong in such work, `add` too. Its collective calls fail on all ranks or
  // none, so they may come first in it.
  void attempt(const std::function<void()>& work) const {
    ranks_.together([&] {
      try {
        work();
      } catch (const Failure&) {
        throw SharedError(fmt::format("cannot write {}: {}", path_.string(), fix_));
      }
    });
  }

  [[nodiscard]] const Communicator& ranks() const { return ranks_; }
  [[nodiscard]] hid_t file() const { return *file_; }
  hid_t add(const std::string& link, hid_t type, const Lengths& lengths) {
    return datasets_.emplace_back(create_dataset(file(), link, type, lengths));
  }

  void publish(Flush flush) {
    attempt([&] {
      datasets_.clear();
      // With several ranks, only a flush makes each one's writes reach the disk.
      if (flush == Flush::now) checked(H5Fflush(file(), H5F_SCOPE_GLOBAL));
    });
    attempt([&] { checked(H5Fclose(file_->release())); });
    ranks_.together([&] {
      if (ranks_.is_root()) publish_draft(path_, flush);
    });
    file_.reset();
  }

 private:
  std::filesystem::path path_;
  Communicator ranks_;
  std::string fix_;
  std::int64_t reserved_ = 0;
  std::optional<Handle> file_;  // Until it is published.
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

}  // namespace weft::hdf5
