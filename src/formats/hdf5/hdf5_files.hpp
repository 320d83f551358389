// Writes a whole HDF5 file on all ranks, or reads one, so that the ranks fail together.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/errors.hpp"
#include "formats/files/files.hpp"
#include "formats/hdf5/hdf5_datasets.hpp"

namespace weft::hdf5 {

// A file that gets its name once it is whole. All members but the destructor are collective.
// A failure is a SharedError, unless MPI keeps a rank from telling the others of it.
class Draft {
 public:
  Draft(std::filesystem::path path, const Communicator& ranks,
        const std::string& fix = "check that the disk has room");
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  // Once a write has failed, HDF5 cannot close the file. So a full disk is found beforehand.
  void reserve_more(std::int64_t bytes);
  // All calls of HDF5 belong in such work, `add` too. Its collective calls fail on all ranks or
  // none, so they may come first in it. What only the root has is written in it too.
  void attempt(const std::function<void()>& work) const;

  [[nodiscard]] const Communicator& ranks() const { return ranks_; }
  [[nodiscard]] hid_t file() const { return *file_; }
  hid_t add(const std::string& link, hid_t type, const Lengths& lengths) {
    return datasets_.emplace_back(create_dataset(file(), link, type, lengths));
  }

  // Each rank's part, which may be empty, by collective writes. The type has no padding.
  void write(hid_t dataset, hid_t type, const Part& part, const void* data,
             hsize_t most_bytes = hsize_t{1} << 26) const;
  // Likewise for `count` parts, of any number on each rank. `make(i)` gives a pair of a Part and a
  // vector of its values, and must not communicate.
  template <class Make>
  void write_each(hid_t dataset, hid_t type, std::size_t count, const Make& make) const {
    for (std::size_t i = 0, most = ranks_.max(count); i < most; ++i) {
      decltype(make(i)) own{Part{{0}, {0}}, {}};
      attempt([&] {
        if (i < count) own = make(i);
      });
      write(dataset, type, own.first, own.second.data());
    }
  }

  void publish(Flush flush);

 private:
  void write_in_step(const std::function<void()>& work) const;
  void discard() const;

  std::filesystem::path path_;
  Communicator ranks_;
  std::string failure_;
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
