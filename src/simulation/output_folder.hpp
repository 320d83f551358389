// The folder that a run writes to: which of its files are weft's, and its checkpoints.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "ranks/communicator.hpp"

namespace weft {

// Only the root touches the disk. Every member but those that name a path is collective.
class OutputFolder {
 public:
  OutputFolder(std::filesystem::path path, const Communicator& ranks)
      : path_(std::move(path)), ranks_(ranks) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path monitors_path() const;
  [[nodiscard]] std::filesystem::path probes_path() const;
  [[nodiscard]] std::filesystem::path summary_path() const;
  [[nodiscard]] std::filesystem::path frame_path(std::int64_t number) const;
  [[nodiscard]] std::filesystem::path checkpoint_path(std::int64_t step) const;

  // These throw an InputError, and change nothing. `marks` names further files that a run writes,
  // which may lie in folders of their own.
  void require_writable(const std::vector<std::string>& marks = {}) const;
  void require_no_earlier_run(const std::vector<std::string>& marks = {}) const;
  // Throws an InputError if another program left a file under a name that a run writes.
  void require_no_namesakes() const;

  // Makes the folder, and removes an earlier run's files from it, but no others.
  void start_afresh() const;
  // Whether the last run wrote its summary, as one that is killed or fails does not.
  [[nodiscard]] bool ended_in_order() const;
  // Removes the summary, which would describe a run that is no longer the last, and later frames.
  void resume(std::int64_t frames) const;

  // Newest first. Some may be damaged.
  [[nodiscard]] std::vector<std::int64_t> checkpoint_steps() const;
  void make_checkpoint_folder() const;
  void keep_only_checkpoints(const std::vector<std::int64_t>& steps) const;

  // Runs `work` on the root, and throws its error on all ranks.
  void on_root(const std::function<void()>& work) const;

 private:
  std::filesystem::path path_;
  Communicator ranks_;
};

}  // namespace weft
