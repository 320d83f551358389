// The list, kept in an output folder, of the files that weft has written for it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "ranks/communicator.hpp"

namespace weft {

struct RunRecord {
  std::string case_name;
  std::vector<std::string> settings;  // The values of --set that a restart is to keep.
};

// A writer claims each name first, and removes files only through here. So weft replaces or deletes
// none but its own. A name stands for its draft too. Paths are as they would be opened.
//
// Only the root knows the list: on other ranks it is empty, and removing does nothing.
class Ledger {
 public:
  using Path = std::filesystem::path;

  // Collective. Reads the folder's list, if it has one.
  Ledger(Path folder, const Communicator& ranks, Log log = silent_log());

  [[nodiscard]] const Path& folder() const { return folder_; }
  [[nodiscard]] const Communicator& ranks() const { return ranks_; }
  // Collective. Runs `work` on the root, and throws its error on all ranks.
  void on_root(const std::function<void()>& work) const;

  // Collective. Lists the files, and makes their folders. Another's file that has come to lie under
  // such a name is renamed, since to end the run over it would lose more.
  void claim_all(const std::vector<Path>& files);
  Path claim(const Path& file);

  [[nodiscard]] bool holds(const Path& file) const;
  // Oldest first. Some may be missing, or still be drafts.
  [[nodiscard]] std::vector<Path> files() const;
  [[nodiscard]] std::vector<Path> files_beginning(const Path& start) const;
  // If it is listed and not spared. A folder that this empties goes too.
  void remove(const Path& file);
  void spare(const Path& file) { spared_.insert(name_of(file)); }

  [[nodiscard]] bool is_on_disk() const { return std::filesystem::exists(path()); }
  // In a copy of a folder, one of the original's files to which a link leads, if there is any.
  [[nodiscard]] const Path& shared_file() const { return shared_file_; }
  // For a folder without a list, until `rewrite`.
  void adopt(const Path& file) { order_.try_emplace(name_of(file), ++entries_); }
  // The last run to begin, unless it was not recorded.
  [[nodiscard]] const std::optional<RunRecord>& last_run() const { return last_run_; }
  // Those that runs here have put before the names of their own files.
  [[nodiscard]] const std::set<std::string>& prefixes() const { return prefixes_; }
  void note_prefix(const std::string& prefix);
  // Whether the run, or one that it continues, got as far as a checkpoint.
  [[nodiscard]] bool had_checkpoint() const { return had_checkpoint_; }
  void note_checkpoint(bool had = true);
  // For the root, as a run begins. Leaves out the files that are gone.
  void rewrite(std::optional<RunRecord> run);
  // For the root, if it lists no file.
  void erase() const;
  // The root calls this before each claim, and what it throws prevents the claim.
  void guard_with(std::function<void()> guard) { guard_ = std::move(guard); }

 private:
  [[nodiscard]] Path path() const { return folder_ / ".weft-files"; }
  [[nodiscard]] std::string name_of(const Path& file) const;
  [[nodiscard]] Path real_name_of(const Path& file) const;
  [[nodiscard]] std::vector<Path> in_order(const std::string& start) const;
  void read();
  void set_aside(const Path& file) const;

  Path folder_;
  Communicator ranks_;
  Log log_;
  std::map<std::string, std::int64_t> order_;  // By name, which is absolute outside the folder.
  std::int64_t entries_ = 0;
  std::set<std::string> spared_;
  Path shared_file_;
  std::optional<RunRecord> last_run_;
  std::set<std::string> prefixes_;
  std::function<void()> guard_ = [] {};
  bool had_checkpoint_ = false;
};

}  // namespace weft
