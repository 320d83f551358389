#include "simulation/output_folder.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "base/errors.hpp"
#include "formats/files.hpp"
#include "formats/nek_series.hpp"
#include "formats/series.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view monitors_name = "monitors.csv";
constexpr std::string_view probes_name = "probes.csv";
constexpr std::string_view summary_name = "summary.json";
constexpr std::array<std::string_view, 10> file_names{
    monitors_name, probes_name,      summary_name,     "fields.pvd",     "fields.xdmf",
    "fields.png",  "field0.nek5000", "statistics.csv", "statistics.vtu", "statistics.pvtu"};
constexpr std::string_view statistics_folder = "statistics";
constexpr std::string_view fields_folder = "fields";
constexpr std::string_view frames_folder = "frames";
constexpr std::string_view checkpoint_folder = "checkpoints";
constexpr std::string_view checkpoint_prefix = "step_";
constexpr std::string_view frame_prefix = "frame_";

// Parents come before their children. Links are not followed.
std::vector<fs::path> everything_in(const fs::path& folder) {
  if (!fs::is_directory(folder)) return {};
  return {fs::recursive_directory_iterator(folder), fs::recursive_directory_iterator()};
}

// Also if the file was left unfinished; -1 for any other name.
std::int64_t number_in_name(const fs::path& file, std::string_view prefix,
                            std::string_view ending) {
  const std::string name = file.filename().string();
  if (!name.starts_with(prefix)) return -1;
  std::int64_t number = -1;
  const char* end = name.data() + name.size();
  const std::string_view rest(std::from_chars(name.data() + prefix.size(), end, number).ptr, end);
  return rest == ending || rest == draft_of(ending).string() ? number : -1;
}

std::int64_t step_in_name(const fs::path& file) {
  return number_in_name(file, checkpoint_prefix, ".h5");
}

std::vector<fs::path> checkpoint_files(const fs::path& folder) {
  const fs::path checkpoints = folder / checkpoint_folder;
  std::vector<fs::path> files = everything_in(checkpoints);
  std::erase_if(files, [&](const fs::path& file) {
    return file.parent_path() != checkpoints || step_in_name(file) < 0;
  });
  return files;
}

// Snapshots are numbered, and so are their pieces.
bool is_snapshot(fs::path file) {
  if (file == draft_of(file.parent_path() / file.stem())) file.replace_extension();
  return is_snapshot_ending(file.extension()) &&
         file.stem().string().find_first_not_of("0123456789") == std::string::npos;
}

std::vector<fs::path> frames_from(std::int64_t first, const fs::path& folder) {
  std::vector<fs::path> files = everything_in(folder / frames_folder);
  std::erase_if(files, [&](const fs::path& file) {
    return file.parent_path() != folder / frames_folder ||
           number_in_name(file, frame_prefix, ".png") < first;
  });
  return files;
}

std::vector<fs::path> files_of_a_run(const fs::path& folder) {
  std::vector<fs::path> files = checkpoint_files(folder);
  std::ranges::copy(frames_from(0, folder), std::back_inserter(files));
  for (const std::string_view pieces : {fields_folder, statistics_folder}) {
    for (const fs::path& file : everything_in(folder / pieces)) {
      if (is_snapshot(file)) files.push_back(file);
    }
  }
  std::ranges::copy(nek_series_files(folder), std::back_inserter(files));
  for (const std::string_view name : file_names) {
    for (const fs::path& file : {folder / name, draft_of(folder / name)}) {
      if (fs::exists(file)) files.push_back(file);
    }
  }
  return files;
}

void remove_empty_folders(const fs::path& folder) {
  std::vector<fs::path> paths = everything_in(folder);
  std::ranges::reverse(paths);
  paths.push_back(folder);
  for (const fs::path& path : paths) {
    if (fs::is_directory(fs::symlink_status(path)) && fs::is_empty(path)) fs::remove(path);
  }
}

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

[[noreturn]] void refuse_folder(const fs::path& folder, const std::string& reason) {
  throw InputError({.file = folder.string()}, "cannot be the output folder: " + reason,
                   "name another with --output");
}

}  // namespace

fs::path OutputFolder::monitors_path() const { return path_ / monitors_name; }

fs::path OutputFolder::probes_path() const { return path_ / probes_name; }

fs::path OutputFolder::summary_path() const { return path_ / summary_name; }

fs::path OutputFolder::frame_path(std::int64_t number) const {
  return path_ / frames_folder / fmt::format("{}{:06}.png", frame_prefix, number);
}

fs::path OutputFolder::checkpoint_path(std::int64_t step) const {
  return path_ / checkpoint_folder / fmt::format("{}{:09}.h5", checkpoint_prefix, step);
}

void OutputFolder::require_writable(const std::vector<std::string>& marks) const {
  on_root([&] {
    if (const auto reason = obstacle_to(path_)) refuse_folder(path_, *reason);
    for (const std::string& mark : marks) {
      const fs::path folder = (path_ / mark).parent_path();
      if (const auto reason = obstacle_to(folder)) {
        throw InputError(
            {.file = folder.string()}, "cannot make this folder: " + *reason,
            fmt::format("name another in the case, for {}", fs::path(mark).filename().string()));
      }
    }
  });
}

// Neko names its field files as weft does, and a list of points is often called probes.csv.
void OutputFolder::require_no_namesakes() const {
  on_root([&] {
    std::vector<fs::path> foreign;
    if (!fs::exists(monitors_path()) && !fs::exists(summary_path()) &&
        checkpoint_files(path_).empty())
      foreign = nek_series_files(path_);
    std::string heading;
    std::ifstream(probes_path()) >> heading;
    if (!heading.empty() && !heading.starts_with("step,time")) foreign = {probes_path()};
    if (foreign.empty()) return;
    throw InputError({.file = std::ranges::min(foreign).string()},
                     "this is not from a run of weft's, which would write over it",
                     "name another folder with --output, or move the file away");
  });
}

void OutputFolder::require_no_earlier_run(const std::vector<std::string>& marks) const {
  on_root([&] {
    const auto found = std::ranges::find_if(
        marks, [&](const std::string& mark) { return fs::exists(path_ / mark); });
    if (files_of_a_run(path_).empty() && found == marks.end()) return;
    throw InputError(
        {.file = path_.string()},
        found == marks.end() ? "holds an earlier run" : "holds an earlier run, with " + *found,
        "continue it with --restart, replace it with --overwrite, or name another "
        "folder with --output");
  });
}

void OutputFolder::start_afresh() const {
  on_root([&] {
    std::error_code error;
    fs::create_directories(path_, error);
    if (error) refuse_folder(path_, error.message());
    for (const fs::path& file : files_of_a_run(path_)) fs::remove(file);
    for (const auto name : {fields_folder, statistics_folder, frames_folder, checkpoint_folder})
      remove_empty_folders(path_ / name);
  });
}

bool OutputFolder::ended_in_order() const {
  bool has_summary = false;
  on_root([&] { has_summary = fs::exists(summary_path()); });
  return ranks_.any(has_summary);
}

void OutputFolder::resume(std::int64_t frames) const {
  on_root([&] {
    fs::remove(summary_path());
    for (const fs::path& file : frames_from(frames, path_)) fs::remove(file);
  });
}

std::vector<std::int64_t> OutputFolder::checkpoint_steps() const {
  std::vector<std::int64_t> steps;
  on_root([&] {
    for (const fs::path& file : checkpoint_files(path_)) {
      if (file == checkpoint_path(step_in_name(file))) steps.push_back(step_in_name(file));
    }
  });
  std::ranges::sort(steps, std::greater());
  return ranks_.gather_to_all<std::int64_t>(steps);
}

void OutputFolder::make_checkpoint_folder() const {
  on_root([&] { fs::create_directories(path_ / checkpoint_folder); });
}

void OutputFolder::keep_only_checkpoints(const std::vector<std::int64_t>& steps) const {
  on_root([&] {
    for (const fs::path& file : checkpoint_files(path_)) {
      if (std::ranges::find(steps, step_in_name(file)) == steps.end()) fs::remove(file);
    }
  });
}

void OutputFolder::on_root(const std::function<void()>& work) const {
  ranks_.together([&] {
    if (!ranks_.is_root()) return;
    try {
      work();
    } catch (const std::system_error& error) {
      throw SharedError(fmt::format("{}\n  fix: make room for {}, or check its permissions",
                                    error.what(), path_.string()));
    }
  });
}

}  // namespace weft
