// The folder that a run writes to: what it may clear away there, and its checkpoints.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/files/ledger.hpp"
#include "formats/files/name_pattern.hpp"
#include "simulation/folder/folder_lock.hpp"
#include "simulation/folder/input_files.hpp"

namespace weft {

// Only the root touches the disk. Every member but those that name a path is collective. Those that
// begin with `require` throw an InputError. No result changes before `start_afresh` or `resume`.
class OutputFolder {
 public:
  // How a run names its files.
  struct Naming {
    std::string prefix;
    NamePatterns unprefixed;
  };

  // Holds the folder against other runs. `case_file` is the one that is to be run.
  OutputFolder(const std::filesystem::path& path, const std::filesystem::path& case_file,
               const Communicator& ranks, const Log& log = silent_log());
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();
  void release() { lock_.reset(); }

  [[nodiscard]] Ledger& ledger() { return ledger_; }
  [[nodiscard]] const std::filesystem::path& path() const { return ledger_.folder(); }
  [[nodiscard]] std::filesystem::path summary_path() const;
  [[nodiscard]] std::filesystem::path checkpoint_path(std::int64_t step) const;

  [[nodiscard]] bool holds_a_run() const;
  // Whether the last run wrote its summary, as one that is killed or fails does not.
  [[nodiscard]] bool ended_in_order() const;
  // The last run's values of --set, unless it did not record them.
  [[nodiscard]] std::optional<std::vector<std::string>> earlier_settings() const;

  void require_no_earlier_run() const;
  // For a restart that finds no checkpoint: any run here must be of the same case, and have died
  // before its first.
  void require_nothing_to_lose() const;
  // The run must be able to write its own files and the outputs', without replacing one that is not
  // weft's or that the case reads. Those that it reads are spared from here on.
  void require_free_names(const NamePatterns& outputs, const InputFiles& inputs, bool restarts);

  // Takes the values of --set that a restart is to keep. A folder without a run records them at
  // once, for the case of a kill during set-up, and takes that back if the run is refused.
  void expect(const std::vector<std::string>& settings);
  // Removes the earlier run's files, but not those under another prefix than this run's. A run
  // that begins `midway`, from some of them, keeps those that were written before.
  void start_afresh(const Naming& naming = {}, bool midway = false);
  // Removes the summary, which would describe a run that is no longer the last.
  void resume(const std::string& prefix);

  // Newest first. Some may be damaged.
  [[nodiscard]] std::vector<std::int64_t> checkpoint_steps() const;
  void keep_only_checkpoints(const std::vector<std::int64_t>& steps);

 private:
  [[nodiscard]] bool on_root_says(const std::function<bool()>& question) const;
  [[nodiscard]] bool has_another_prefix(const std::filesystem::path& file, const Naming& own) const;
  void begin(const std::string& prefix);
  void keep_hold();

  std::unique_ptr<FolderLock> lock_;
  Ledger ledger_;
  RunRecord run_;
  std::function<void()> take_back_;   // Until the run begins.
  std::filesystem::path last_input_;  // Of the earlier run's files that the case reads.
};

}  // namespace weft
