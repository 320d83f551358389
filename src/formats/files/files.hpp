// Reads files without copying them, and replaces them so that no reader sees half of one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string_view>

namespace weft {

// The system pages the bytes in and out, so a rank can pass over a file larger than its memory.
class MappedFile {
 public:
  // Throws an InputError if the file cannot be read.
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return {static_cast<const char*>(data_), size_}; }

 private:
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

// Where the file `path` is written before it is whole.
std::filesystem::path draft_of(const std::filesystem::path& path);
// Claims room on the disk for the draft to grow to `bytes`, if its file system can promise that.
void reserve_draft(const std::filesystem::path& path, std::int64_t bytes);
// A file that is not flushed to disk outlasts the end of the program, but may not a loss of power.
enum class Flush : std::uint8_t { now, later };

void flush_to_disk(const std::filesystem::path& path);
// Renames the draft to `path`.
void publish_draft(const std::filesystem::path& path, Flush flush = Flush::now);

void write_atomically(const std::filesystem::path& path,
                      const std::function<void(std::ostream&)>& write, Flush flush = Flush::now);
void write_atomically(const std::filesystem::path& path, std::string_view text,
                      Flush flush = Flush::now);
void append_to(const std::filesystem::path& path, std::string_view bytes);

}  // namespace weft
