#include "formats/hdf5/hdf5_files.hpp"

#include <fmt/core.h>

#include <cstring>
#include <stdexcept>

namespace weft::hdf5 {
namespace {

// Open MPI 4.1 reports success for a collective write that failed, or that was cut short.
#ifdef OPEN_MPI
constexpr bool hides_failures = true;
#else
constexpr bool hides_failures = false;
#endif

Handle collectively() {
  Handle how(H5Pcreate(H5P_DATASET_XFER));
  checked(H5Pset_dxpl_mpio(how, H5FD_MPIO_COLLECTIVE));
  return how;
}

void write_nothing(hid_t dataset, hid_t type) {
  const Handle nowhere(H5Dget_space(dataset));
  checked(H5Sselect_none(nowhere));
  const char unused = 0;
  checked(H5Dwrite(dataset, type, nowhere, nowhere, collectively(), &unused));
}

void read_back(hid_t dataset, hid_t type, const Part& part, const std::byte* written) {
  std::vector<std::byte> found(bytes_of(part, type));
  transfer_part(H5Dread, dataset, type, part, found.data());
  if (std::memcmp(found.data(), written, found.size()) != 0) throw Failure();
}

}  // namespace

Draft::Draft(std::filesystem::path path, const Communicator& ranks, const std::string& fix)
    : path_(std::move(path)),
      ranks_(ranks),
      failure_(fmt::format("cannot write {}: {}", path_.string(), fix)) {
  attempt([&] { file_.emplace(create_file(draft_of(path_), ranks_)); });
}

Draft::~Draft() {
  if (!file_) return;
  // Closing waits for the other ranks, which an exception may not have reached.
  if (ranks_.size() > 1 && std::uncaught_exceptions() > 0) file_->release();
  if (ranks_.is_root()) discard();
}

void Draft::reserve_more(std::int64_t bytes) {
  reserved_ += bytes;
  ranks_.together([&] {
    if (ranks_.is_root()) reserve_draft(path_, reserved_);
  });
}

void Draft::attempt(const std::function<void()>& work) const {
  ranks_.together([&] {
    try {
      work();
    } catch (const Failure&) {
      throw SharedError(failure_);
    }
  });
}

void Draft::write(hid_t dataset, hid_t type, const Part& part, const void* data,
                  hsize_t most_bytes) const {
  const auto* next = static_cast<const std::byte*>(data);
  if (ranks_.size() == 1)
    return attempt([&] { transfer_part(H5Dwrite, dataset, type, part, next); });

  const std::vector<Part> pieces = pieces_of(part, type, most_bytes);
  const std::size_t rounds = ranks_.max(pieces.size());
  for (std::size_t round = 0; round < rounds; ++round) {
    const Part* const own = round < pieces.size() ? &pieces[round] : nullptr;
    write_in_step([&] {
      if (own == nullptr) return write_nothing(dataset, type);
      checked(H5Dwrite(dataset, type, space_of(own->lengths), selection_of(dataset, *own),
                       collectively(), next));
    });
    if (hides_failures) {
      attempt([&] {
        if (own != nullptr) read_back(dataset, type, *own, next);
      });
    }
    if (own != nullptr) next += bytes_of(*own, type);
  }
}

void Draft::publish(Flush flush) {
  write_in_step([&] {
    datasets_.clear();
    // With several ranks, only a flush makes each one's writes reach the disk.
    if (flush == Flush::now) checked(H5Fflush(file(), H5F_SCOPE_GLOBAL));
    checked(H5Fclose(file_->release()));
  });
  ranks_.together([&] {
    if (ranks_.is_root()) publish_draft(path_, flush);
  });
  file_.reset();
}

// A rank whose write fails leaves the others waiting inside MPI, where it cannot tell them.
void Draft::write_in_step(const std::function<void()>& work) const {
  if (ranks_.size() == 1) return attempt(work);
  try {
    work();
  } catch (const Failure&) {
    discard();
    throw std::runtime_error(failure_ + "\n  --restart continues from the last checkpoint, if any");
  }
  ranks_.barrier();
}

void Draft::discard() const {
  std::error_code ignored;
  std::filesystem::remove(draft_of(path_), ignored);
}

}  // namespace weft::hdf5
