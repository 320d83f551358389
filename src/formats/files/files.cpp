#include "formats/files/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "base/descriptor.hpp"
#include "base/errors.hpp"

namespace weft {
namespace {

[[noreturn]] void fail_to_write(const std::filesystem::path& path) {
  const int cause = errno;
  std::error_code ignored;
  std::filesystem::remove(draft_of(path), ignored);
  throw std::system_error(cause, std::generic_category(), "cannot write " + path.string());
}

}  // namespace

MappedFile::MappedFile(const std::filesystem::path& path) {
  const auto unreadable = [&](const std::error_code& cause) {
    return InputError({.file = path.string()},
                      fmt::format("cannot read the file ({})", cause.message()),
                      "check its path and permissions");
  };
  std::error_code error;
  size_ = std::filesystem::file_size(path, error);
  if (error) throw unreadable(error);
  if (size_ == 0) return;

  const Descriptor file(path);
  if (file.number() < 0) throw unreadable({errno, std::generic_category()});
  data_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (data_ == MAP_FAILED) throw unreadable({errno, std::generic_category()});
}

MappedFile::~MappedFile() {
  if (data_ != nullptr) munmap(data_, size_);
}

std::filesystem::path draft_of(const std::filesystem::path& path) {
  return path.string() + ".draft";
}

void reserve_draft(const std::filesystem::path& path, std::int64_t bytes) {
  const Descriptor draft(draft_of(path), O_WRONLY);
  if (fallocate(draft.number(), FALLOC_FL_KEEP_SIZE, 0, bytes) == 0) return;
  if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) fail_to_write(path);
}

void flush_to_disk(const std::filesystem::path& path) {
  const Descriptor file(path);
  if (file.number() >= 0 && fsync(file.number()) != 0) fail_to_write(path);
}

void publish_draft(const std::filesystem::path& path, Flush flush) {
  const Descriptor draft(draft_of(path));
  if (draft.number() < 0 || (flush == Flush::now && fsync(draft.number()) != 0))
    fail_to_write(path);
  std::filesystem::rename(draft_of(path), path);
  if (flush == Flush::later) {
    sync_file_range(draft.number(), 0, 0, SYNC_FILE_RANGE_WRITE);  // Starts it, without waiting.
    return;
  }
  // The new name lasts once its folder is flushed, which not every file system allows.
  fsync(Descriptor(std::filesystem::absolute(path).parent_path()).number());
}

void write_atomically(const std::filesystem::path& path,
                      const std::function<void(std::ostream&)>& write, Flush flush) {
  std::ofstream out(draft_of(path), std::ios::binary);
  if (out) write(out);
  out.close();
  if (!out) fail_to_write(path);
  publish_draft(path, flush);
}

void write_atomically(const std::filesystem::path& path, std::string_view text, Flush flush) {
  write_atomically(path, [&](std::ostream& out) { out << text; }, flush);
}

void append_to(const std::filesystem::path& path, std::string_view bytes) {
  if (std::ofstream(path, std::ios::binary | std::ios::app) << bytes << std::flush) return;
  throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

}  // namespace weft
