#include "formats/files/joint_file.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

#include "formats/files/files.hpp"

namespace weft {

JointFile::JointFile(std::filesystem::path path, const Communicator& ranks)
    : path_(std::move(path)), ranks_(ranks) {
  const auto open = [&](std::ios::openmode mode) {
    stream_.open(draft_of(path_), mode | std::ios::out | std::ios::binary);
    note_failure();
  };
  if (ranks_.is_root()) open(std::ios::trunc);
  ranks_.barrier();
  if (!ranks_.is_root()) open(std::ios::in);
}

void JointFile::write(std::int64_t place, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  stream_.seekp(place).write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  note_failure();
}

void JointFile::commit() {
  stream_.close();
  note_failure();
  ranks_.together([&] {
    if (!failure_) return;
    std::error_code ignored;
    std::filesystem::remove(draft_of(path_), ignored);
    std::rethrow_exception(failure_);
  });
  ranks_.together([&] {
    if (ranks_.is_root()) publish_draft(path_, Flush::later);
  });
}

void JointFile::note_failure() {
  if (stream_ || failure_) return;
  failure_ = std::make_exception_ptr(
      std::system_error(errno, std::generic_category(), "cannot write " + path_.string()));
}

}  // namespace weft
