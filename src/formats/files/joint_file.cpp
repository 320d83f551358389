#include "formats/files/joint_file.hpp"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <cerrno>
#include <optional>
#include <system_error>
#include <utility>

#include "base/range_lock.hpp"

namespace weft {

JointFile::JointFile(std::filesystem::path path, const Communicator& ranks)
    : path_(std::move(path)), ranks_(ranks) {
  if (ranks_.is_root()) open(std::ios::trunc);
  ranks_.barrier();
}

void JointFile::open(std::ios::openmode mode) {
  stream_.open(draft_of(path_), mode | std::ios::out | std::ios::binary);
  note_failure(!stream_);
  descriptor_ = std::make_unique<Descriptor>(draft_of(path_), O_WRONLY);
  // A client of NFS writes whole pages, and so over its neighbours' bytes, unless it locks its own.
  struct statfs system = {};
  needs_locks_ = fstatfs(descriptor_->number(), &system) == 0 && system.f_type == NFS_SUPER_MAGIC &&
                 ranks_.size() > 1;
}

void JointFile::write(std::int64_t place, std::span<const std::byte> bytes) {
  if (bytes.empty() || failure_) return;
  if (!descriptor_) open(std::ios::in);
  std::optional<RangeLock> lock;
  if (needs_locks_) lock.emplace(*descriptor_, place, std::ssize(bytes));
  stream_.seekp(place).write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  note_failure(!stream_.flush());
}

void JointFile::commit(Flush flush) {
  if (descriptor_) {
    stream_.close();
    note_failure(!stream_ || (flush == Flush::now && fsync(descriptor_->number()) != 0));
    descriptor_.reset();
  }
  ranks_.together([&] {
    if (!failure_) return;
    std::error_code ignored;
    std::filesystem::remove(draft_of(path_), ignored);
    std::rethrow_exception(failure_);
  });
  ranks_.together([&] {
    if (ranks_.is_root()) publish_draft(path_, flush);
  });
}

void JointFile::note_failure(bool has_failed) {
  if (!has_failed || failure_) return;
  failure_ = std::make_exception_ptr(
      std::system_error(errno, std::generic_category(), "cannot write " + path_.string()));
}

}  // namespace weft
