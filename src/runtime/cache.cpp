#include "runtime/cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

#include "base/descriptor.hpp"
#include "base/errors.hpp"
#include "runtime/shared_cache.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_folder(const fs::path& folder, const std::string& problem) {
  throw InputError({.file = folder}, problem, "set WEFT_CACHE to a folder of your own, with room");
}

[[noreturn]] void fail_to_write(const fs::path& file) {
  refuse_folder(file.parent_path(),
                "cannot write to the cache: " + std::generic_category().message(errno));
}

// The system releases it if the process dies. Where a file system has no locks, work is only
// repeated.
class FileLock {
 public:
  explicit FileLock(const fs::path& path) : file_(path, O_CREAT | O_RDWR, S_IRUSR | S_IWUSR) {
    if (file_.number() < 0) fail_to_write(path);
    while (flock(file_.number(), LOCK_EX) != 0 && errno == EINTR) continue;
  }

 private:
  Descriptor file_;
};

fs::path from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// An administrator may fill a cache for others, as in a container's image.
bool is_trusted(const struct stat& status) {
  return status.st_uid == geteuid() || status.st_uid == 0;
}

// It covers the name too, so that one entry cannot pass for another.
std::string seal_of(const fs::path& entry, std::string_view content) {
  const std::string name = entry.filename().string();
  const XXH64_hash_t seed = XXH3_64bits(name.data(), name.size());
  return fmt::format("\n{:016x}", XXH3_64bits_withSeed(content.data(), content.size(), seed));
}

std::string content_of(const fs::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

// Returns what it held.
std::string seal(const fs::path& draft, const fs::path& entry) {
  std::string content = content_of(draft);
  const std::string checksum = seal_of(entry, content);
  if (!(std::ofstream(draft, std::ios::binary | std::ios::app) << checksum << std::flush))
    fail_to_write(draft);
  fs::permissions(draft, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove);
  return content;
}

}  // namespace

fs::path cache_folder() {
  if (const auto own = from_environment("WEFT_CACHE"); !own.empty()) return fs::absolute(own);
  if (const auto all = from_environment("XDG_CACHE_HOME"); !all.empty())
    return fs::absolute(all / "weft");
  return fs::absolute(from_environment("HOME") / ".cache" / "weft");
}

fs::path cache_entry(std::string_view kind, std::string_view key, std::string_view extension) {
  const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
  return cache_folder() / kind /
         fmt::format("{:016x}{:016x}{}", hash.high64, hash.low64, extension);
}

void claim_cache_folder(const fs::path& entry) {
  const fs::path folder = entry.parent_path();
  const fs::path cache = folder.parent_path();
  std::error_code ignored;  // Writing reports a folder that cannot be made.
  fs::create_directories(cache.parent_path(), ignored);
  for (const fs::path& path : {cache, folder}) mkdir(path.c_str(), S_IRWXU);

  struct stat status = {};
  if (stat(cache.c_str(), &status) != 0) return;
  if ((status.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH &&
      (status.st_uid != geteuid() || chmod(cache.c_str(), S_IRWXU) != 0)) {
    refuse_folder(cache, "anybody can replace the kernels in this cache");
  }
  if (stat(folder.c_str(), &status) != 0) return;
  if (!is_trusted(status)) refuse_folder(folder, "this cache is another user's");
  if (status.st_uid == geteuid() && (status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
    chmod(folder.c_str(), S_IRWXU);
}

std::optional<std::string> read_cache_entry(const fs::path& entry) {
  const auto shared = SharedCache::current();
  const auto held = shared ? shared->find(entry) : std::nullopt;
  return held ? held : read_cache_file(entry);
}

void fill_cache_entry(const fs::path& entry, const std::function<void(const fs::path&)>& write) {
  const auto fetch = [&] { return fill_cache_file(entry, write); };
  if (const auto shared = SharedCache::current()) return shared->obtain(entry, fetch);
  fetch();
}

std::optional<std::string> read_cache_file(const fs::path& entry) {
  struct stat status = {};
  if (stat(entry.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || !is_trusted(status))
    return std::nullopt;
  std::string bytes = content_of(entry);
  const std::size_t length = bytes.size() - std::min(bytes.size(), seal_of({}, "").size());
  if (bytes.substr(length) != seal_of(entry, std::string_view(bytes).substr(0, length)))
    return std::nullopt;
  bytes.resize(length);
  return bytes;
}

std::string fill_cache_file(const fs::path& entry,
                            const std::function<void(const fs::path&)>& write) {
  claim_cache_folder(entry);
  if (auto bytes = read_cache_file(entry)) return std::move(*bytes);
  const fs::path lock_file = entry.string() + ".lock";
  const FileLock lock(lock_file);
  const fs::path draft = fmt::format("{}.{:08x}", entry.string(), std::random_device()());
  const std::shared_ptr<void> tidy(nullptr, [&](void*) {
    std::error_code ignored;
    for (const fs::path& file : {draft, lock_file}) fs::remove(file, ignored);
  });
  if (auto bytes = read_cache_file(entry)) return std::move(*bytes);
  write(draft);
  std::string content = seal(draft, entry);
  fs::rename(draft, entry);
  return content;
}

void write_to_cache(const fs::path& file, std::string_view bytes) {
  if (!(std::ofstream(file, std::ios::binary) << bytes << std::flush)) fail_to_write(file);
}

}  // namespace weft
