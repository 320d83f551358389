#include "simulation/folder/output_folder.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <fstream>
#include <system_error>

#include "base/errors.hpp"
#include "simulation/folder/unlisted_run.hpp"
#include "simulation/report/summary.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr const char* summary_name = "summary.json";
const NamePattern checkpoint_names{"checkpoints/step_", "+([0-9]).h5"};

// Why a folder could not be made, or not written to.
std::optional<std::string> obstacle_to(const fs::path& folder) {
  std::error_code error;
  fs::path nearest = fs::absolute(folder);
  for (; !fs::exists(fs::symlink_status(nearest, error)); nearest = nearest.parent_path()) {
    if (std::ssize(nearest.filename().string()) > NAME_MAX) return "a name is too long";
  }
  if (!fs::exists(nearest, error)) return nearest.string() + " is a link to nothing";
  if (!fs::is_directory(nearest)) return nearest.string() + " is a file";
  if (access(nearest.c_str(), W_OK | X_OK) != 0) return nearest.string() + " is not writable";
  return std::nullopt;
}

std::unique_ptr<FolderLock> take_hold(const fs::path& folder, const Communicator& ranks) {
  std::unique_ptr<FolderLock> lock;
  ranks.together([&] {
    if (!ranks.is_root()) return;
    if (const auto reason = obstacle_to(folder)) {
      throw InputError({.file = folder.string()}, "cannot be the output folder: " + *reason,
                       "name another with --output");
    }
    lock = std::make_unique<FolderLock>(folder);
  });
  return lock;
}

}  // namespace

OutputFolder::OutputFolder(const fs::path& path, const fs::path& case_file,
                           const Communicator& ranks, const Log& log)
    : lock_(take_hold(path, ranks)), ledger_(path, ranks, log), run_{case_file.filename()} {
  ledger_.guard_with([this] { keep_hold(); });
  ledger_.on_root([&] {
    if (!ledger_.is_on_disk()) adopt_unlisted_run(ledger_, case_file.parent_path());
    if (ledger_.shared_file().empty()) return;
    throw InputError({.file = ledger_.shared_file().string()},
                     "a link leads from this copy of a folder to the original's files",
                     "replace the link with a copy of what it leads to");
  });
}

OutputFolder::~OutputFolder() {
  try {
    if (take_back_) take_back_();
  } catch (const std::system_error&) {
    ledger_.erase();
  }
}

// If the folder has gone from under the run, it goes on in a new one, but never in another's.
void OutputFolder::keep_hold() {
  if (!lock_ || lock_->is_in_place()) return;
  if (ledger_.is_on_disk()) {
    throw SharedError(
        fmt::format("this run's folder has been moved or removed, and {} is now another's"
                    "\n  fix: to go on, give --restart, and its new place with --output",
                    path().string()));
  }
  lock_ = std::make_unique<FolderLock>(path());
  ledger_.rewrite(ledger_.last_run());
}

fs::path OutputFolder::summary_path() const { return path() / summary_name; }

fs::path OutputFolder::checkpoint_path(std::int64_t step) const {
  return path() / fmt::format("{}{:09}.h5", checkpoint_names.start, step);
}

bool OutputFolder::holds_a_run() const {
  return on_root_says([&] {
    return std::ranges::any_of(ledger_.files(), [](const auto& file) { return fs::exists(file); });
  });
}

bool OutputFolder::ended_in_order() const {
  return on_root_says([&] { return ledger_.holds(summary_path()) && fs::exists(summary_path()); });
}

std::optional<std::vector<std::string>> OutputFolder::earlier_settings() const {
  const Communicator& ranks = ledger_.ranks();
  if (!ranks.any(ledger_.last_run().has_value())) return std::nullopt;
  std::vector<std::string> settings = ledger_.last_run().value_or(RunRecord()).settings;
  settings.resize(ranks.max(settings.size()));
  for (std::string& setting : settings) ranks.broadcast(setting);
  return settings;
}

void OutputFolder::require_no_earlier_run() const {
  if (!holds_a_run()) return;
  throw InputError({.file = path().string()}, "holds an earlier run",
                   "continue it with --restart, replace it with --overwrite, or name another "
                   "folder with --output");
}

void OutputFolder::require_nothing_to_lose() const {
  const bool had_more = on_root_says([&] {
    if (ledger_.holds(summary_path())) {
      std::ifstream summary(summary_path());
      return summary && status_in(summary) != Status::diverged;
    }
    return ledger_.had_checkpoint();
  });
  if (had_more) {
    throw InputError({.file = path().string()},
                     "holds the results of an earlier run, but no checkpoint to restart from",
                     "put its checkpoint back, or start afresh with --overwrite");
  }
  if (!holds_a_run()) return;
  ledger_.on_root([&] {
    const std::optional<RunRecord>& last = ledger_.last_run();
    if (last && last->case_name == run_.case_name) return;
    throw InputError({.file = path().string()},
                     fmt::format("holds a run {}, with no checkpoint to restart from",
                                 last ? "of " + last->case_name : "whose settings are unknown"),
                     "name another folder with --output, or start afresh with --overwrite");
  });
}

void OutputFolder::require_free_names(const NamePatterns& outputs, const InputFiles& inputs,
                                      bool restarts) {
  NamePatterns names = outputs + NamePatterns{{summary_name}};
  // A checkpoint may be brought in to restart from, but must not pass for one of a new run's.
  if (!restarts) names.push_back(checkpoint_names);

  ledger_.on_root([&] {
    for (const fs::path& file : ledger_.files()) {
      if (!inputs.include(file)) continue;
      ledger_.spare(file);
      last_input_ = file;
    }
    for (const NamePattern& name : names) {
      const fs::path folder = (path() / name.start).parent_path();
      if (const auto reason = obstacle_to(folder)) {
        throw InputError({.file = folder.string()}, "cannot make this folder: " + *reason,
                         "name another in the case or with --output, or clear the way");
      }
      for (const fs::path& file : name.files_in(path())) {
        if (inputs.include(file)) {
          throw InputError({.file = file.string()},
                           "the case reads this file, which the run would replace or remove",
                           "name another folder with --output, or let the case read a copy");
        }
        if (ledger_.holds(file)) continue;
        throw InputError({.file = file.string()},
                         "this is not from a run of weft's, which could write over it",
                         "name another folder with --output, or move the file away");
      }
    }
  });
}

void OutputFolder::expect(const std::vector<std::string>& settings) {
  run_.settings = settings;
  if (holds_a_run()) return;
  ledger_.on_root([&] {
    take_back_ = [this, earlier = ledger_.last_run()] {
      earlier ? ledger_.rewrite(earlier) : ledger_.erase();
    };
    ledger_.rewrite(run_);
  });
}

void OutputFolder::begin(const std::string& prefix) {
  take_back_ = nullptr;
  ledger_.note_prefix(prefix);
  ledger_.rewrite(run_);
}

bool OutputFolder::has_another_prefix(const fs::path& file, const Naming& own) const {
  const std::string name = file.lexically_relative(path());
  std::string longest;
  for (const std::string& prefix : ledger_.prefixes()) {
    if (name.starts_with(prefix)) longest = prefix;
  }
  return !longest.empty() && longest != own.prefix &&
         std::ranges::none_of(
             own.unprefixed, [&](const NamePattern& names) { return names.matches(path(), file); });
}

void OutputFolder::start_afresh(const Naming& naming, bool midway) {
  ledger_.on_root([&] {
    if (!ledger_.is_on_disk()) ledger_.rewrite(std::nullopt);
    // These go first, so that a run that is killed here leaves nothing half-cleared to restart.
    ledger_.note_checkpoint(false);
    ledger_.remove(summary_path());
    for (const fs::path& file : ledger_.files_beginning(path() / checkpoint_names.start))
      ledger_.remove(file);

    const std::vector<fs::path> files = ledger_.files();
    bool is_past = midway && std::ranges::count(files, last_input_) > 0;
    for (const fs::path& file : files) {
      if (!is_past && !has_another_prefix(file, naming)) ledger_.remove(file);
      if (file == last_input_) is_past = false;
    }
    begin(naming.prefix);
  });
}

void OutputFolder::resume(const std::string& prefix) {
  ledger_.on_root([&] {
    begin(prefix);
    ledger_.note_checkpoint();
    ledger_.remove(summary_path());
  });
}

std::vector<std::int64_t> OutputFolder::checkpoint_steps() const {
  std::vector<std::int64_t> steps;
  ledger_.on_root([&] {
    for (const fs::path& file : checkpoint_names.files_in(path())) {
      const std::int64_t step = number_in_name(file);
      if (file.filename() == checkpoint_path(step).filename()) steps.push_back(step);
    }
  });
  std::ranges::sort(steps, std::greater());
  return ledger_.ranks().gather_to_all<std::int64_t>(steps);
}

void OutputFolder::keep_only_checkpoints(const std::vector<std::int64_t>& steps) {
  ledger_.on_root([&] {
    for (const fs::path& file : ledger_.files_beginning(path() / checkpoint_names.start)) {
      if (std::ranges::count(steps, number_in_name(file)) == 0) ledger_.remove(file);
    }
  });
}

bool OutputFolder::on_root_says(const std::function<bool()>& question) const {
  bool answer = false;
  ledger_.on_root([&] { answer = question(); });
  return ledger_.ranks().any(answer);
}

}  // namespace weft
