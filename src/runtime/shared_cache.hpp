// Spares the cache's file system the calls of many ranks for the same entries.
//
// The root reads the entries that the case needed when it last ran, and sends them to all. Any
// other entry is read or made by the first rank of a node to want it, which leaves it in the node's
// memory. So a rank waits only for one that is at work on its entry, and never inside MPI: ranks
// may want different entries, at any time and on any thread.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "ranks/communicator.hpp"

namespace weft {

class SharedCache {
 public:
  using Path = std::filesystem::path;

  // Collective. While the result lives, the functions of cache.hpp go through it, if there are
  // several ranks. The root's `work` names the list of entries, which is only ever a guess.
  static std::shared_ptr<SharedCache> open(const Communicator& ranks, const std::string& work);
  // Null if none is open.
  static std::shared_ptr<SharedCache> current();

  // Collective. Brings the list up to date for the next run, if the cache can be written.
  void remember();

  // Nothing unless it is in this rank's memory.
  [[nodiscard]] std::optional<std::string> find(const Path& entry);
  // Brings it there, from `fetch` if no rank of this node has done so.
  void obtain(const Path& entry, const std::function<std::string()>& fetch);
  // For an entry that proves useless here. From now on it comes from the disk.
  void pass_over(const Path& entry);

 private:
  SharedCache(const Communicator& ranks, const std::string& work);
  void receive_listed();
  void open_shelf();
  // These need the mutex.
  void hold(std::string_view records);
  void read_shelf();
  void add_to_shelf(std::string_view record);

  Communicator ranks_;
  Path list_;
  std::vector<std::string> listed_;
  std::optional<Descriptor> shelf_;  // A file in the node's memory, to which its ranks append.

  std::mutex mutex_;
  std::int64_t shelf_read_ = 0;  // In bytes.
  std::map<std::string, std::string> held_;
  std::set<std::string> used_;
  std::set<std::string> fetched_;
  std::set<std::string> passed_over_;
};

}  // namespace weft
