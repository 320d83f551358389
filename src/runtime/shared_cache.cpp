// Entries travel as records: the name within the cache, a space, the size, a new line, the bytes.
#include "runtime/shared_cache.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <random>
#include <system_error>

#include "base/range_lock.hpp"
#include "base/text.hpp"
#include "runtime/cache.hpp"

namespace weft {
namespace {

// Kernels are compiled far from any object that could carry it.
struct OpenCache {
  std::mutex mutex;
  std::weak_ptr<SharedCache> latest;
};

OpenCache& open_cache() {
  static OpenCache only;
  return only;
}

// Ranks may have their caches in different places.
std::string name_in_cache(const std::filesystem::path& entry) {
  return entry.parent_path().filename() / entry.filename();
}

std::string record_of(const std::string& name, const std::string& bytes) {
  return fmt::format("{} {}\n{}", name, bytes.size(), bytes);
}

// The lock on a shelf's first byte guards its content, and each entry has a later one.
std::int64_t byte_to_lock(const std::string& name) {
  return 1 + static_cast<std::int64_t>(XXH3_64bits(name.data(), name.size()) >> 2);
}

}  // namespace

std::shared_ptr<SharedCache> SharedCache::open(const Communicator& ranks, const std::string& work) {
  std::shared_ptr<SharedCache> cache(new SharedCache(ranks, work));
  const std::scoped_lock locked(open_cache().mutex);
  if (ranks.size() > 1) open_cache().latest = cache;
  return cache;
}

std::shared_ptr<SharedCache> SharedCache::current() {
  const std::scoped_lock locked(open_cache().mutex);
  return open_cache().latest.lock();
}

SharedCache::SharedCache(const Communicator& ranks, const std::string& work)
    : ranks_(ranks), list_(cache_entry("lists", work, ".txt")) {
  if (ranks_.size() == 1) return;
  receive_listed();
  open_shelf();
}

void SharedCache::receive_listed() {
  std::string names;
  std::string records;
  ranks_.together([&] {
    if (!ranks_.is_root()) return;
    names = read_cache_file(list_).value_or("");
    std::set<Path> folders;
    for (const std::string_view name : words_of(names)) {
      const Path entry = cache_folder() / name;
      if (folders.insert(entry.parent_path()).second) claim_cache_folder(entry);
      if (const auto bytes = read_cache_file(entry))
        records += record_of(name_in_cache(entry), *bytes);
    }
  });
  ranks_.broadcast(names);
  ranks_.broadcast(records);
  for (const std::string_view name : words_of(names)) listed_.emplace_back(name);
  hold(records);
}

// It loses its name at once, so that nothing is left of it however the run ends.
void SharedCache::open_shelf() {
  const auto node = ranks_.on_this_node();
  if (node->size() == 1) return;
  std::string path;
  if (node->is_root()) {
    path = fmt::format("/dev/shm/weft-{}-{:08x}", getpid(), std::random_device()());
    if (shelf_.emplace(path, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR).number() < 0) path = "";
  }
  node->broadcast(path);
  if (!node->is_root()) shelf_.emplace(path, O_RDWR);
  node->barrier();
  if (node->is_root()) unlink(path.c_str());
  if (shelf_ && shelf_->number() < 0) shelf_.reset();
}

void SharedCache::remember() {
  if (ranks_.size() == 1) return;
  std::string unlisted;
  std::vector<std::int64_t> is_used(listed_.size());
  {
    const std::scoped_lock locked(mutex_);
    for (const std::string& name : fetched_) {
      if (!std::ranges::binary_search(listed_, name)) unlisted += name + ' ';
    }
    for (std::size_t i = 0; i < listed_.size(); ++i)
      is_used[i] = used_.contains(listed_[i]) ? 1 : 0;
  }
  const std::vector<char> gathered = ranks_.gather_to_all<char>(unlisted);
  if (gathered.empty()) return;
  ranks_.reduce(is_used, Combine::max);

  std::set<std::string> names;
  for (const std::string_view name : words_of({gathered.data(), gathered.size()}))
    names.emplace(name);
  for (std::size_t i = 0; i < listed_.size(); ++i) {
    if (is_used[i] != 0) names.insert(listed_[i]);
  }
  listed_.assign(names.begin(), names.end());
  if (!ranks_.is_root()) return;
  try {
    std::filesystem::remove(list_);
    fill_cache_file(list_, [&](const Path& draft) {
      write_to_cache(draft, fmt::to_string(fmt::join(names, " ")));
    });
  } catch (const std::runtime_error&) {
    return;  // Each node then reads for itself.
  }
}

std::optional<std::string> SharedCache::find(const Path& entry) {
  const std::string name = name_in_cache(entry);
  const std::scoped_lock locked(mutex_);
  const auto found = held_.find(name);
  if (found == held_.end() || passed_over_.contains(name)) return std::nullopt;
  used_.insert(name);
  return found->second;
}

void SharedCache::obtain(const Path& entry, const std::function<std::string()>& fetch) {
  if (find(entry)) return;
  const std::string name = name_in_cache(entry);
  std::optional<RangeLock> turn;
  if (shelf_) turn.emplace(*shelf_, byte_to_lock(name));
  std::unique_lock locked(mutex_);
  read_shelf();
  locked.unlock();
  if (find(entry)) return;

  const std::string record = record_of(name, fetch());
  locked.lock();
  used_.insert(name);
  fetched_.insert(name);
  hold(record);
  add_to_shelf(record);
}

void SharedCache::pass_over(const Path& entry) {
  const std::scoped_lock locked(mutex_);
  passed_over_.insert(name_in_cache(entry));
}

void SharedCache::hold(std::string_view records) {
  while (!records.empty()) {
    const std::size_t space = records.find(' ');
    const std::size_t start = records.find('\n') + 1;
    const std::size_t size = std::stoull(std::string(records.substr(space, start - space)));
    held_.try_emplace(std::string(records.substr(0, space)), records.substr(start, size));
    records.remove_prefix(start + size);
  }
}

void SharedCache::read_shelf() {
  if (!shelf_) return;
  const RangeLock content(*shelf_, 0);
  const std::int64_t size = lseek(shelf_->number(), 0, SEEK_END) - shelf_read_;
  if (size <= 0 || !content.is_held()) return;
  std::string records(size, ' ');
  if (pread(shelf_->number(), records.data(), size, shelf_read_) != size) return;
  shelf_read_ += size;
  hold(records);
}

// Without locks or room, each rank fetches for itself.
void SharedCache::add_to_shelf(std::string_view record) {
  if (!shelf_) return;
  const RangeLock content(*shelf_, 0);
  if (!content.is_held()) return;
  const std::int64_t end = lseek(shelf_->number(), 0, SEEK_END);
  if (pwrite(shelf_->number(), record.data(), record.size(), end) == std::ssize(record)) return;
  if (ftruncate(shelf_->number(), end) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write to /dev/shm");
}

}  // namespace weft
