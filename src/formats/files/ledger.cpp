// The list is a journal, each of whose lines has a word and a quoted text:
//   folder "PATH"   where the list was written
//   inode "NUMBER"  of that folder, which it keeps if it is renamed, and a copy does not share
//   run "CASE"      a run has begun, with the settings that follow
//   set "KEY=VALUE"
//   prefix "START"
//   checkpoint "yes" or "no"
//   wrote "NAME"
//   removed "NAME"
#include "formats/files/ledger.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <system_error>
#include <utility>

#include "base/errors.hpp"
#include "formats/files/files.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

std::string journal_line(const char* word, const std::string& text) {
  std::ostringstream line;
  line << word << ' ' << std::quoted(text) << '\n';
  return line.str();
}

bool is_taken(const fs::path& name) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(name, ignored));
}

bool leads_out(const fs::path& name) {
  return name.empty() || name.is_absolute() || *name.lexically_normal().begin() == "..";
}

// Where it lies, once the links to its folder have been followed.
fs::path real_place(const fs::path& file) {
  return fs::weakly_canonical(fs::absolute(file).parent_path()) / file.filename();
}

std::string inode_of(const fs::path& folder) {
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot reach " + folder.string());
  return std::to_string(status.st_ino);
}

}  // namespace

Ledger::Ledger(Path folder, const Communicator& ranks, Log log)
    : folder_(std::move(folder)), ranks_(ranks), log_(std::move(log)) {
  on_root([&] { read(); });
}

void Ledger::on_root(const std::function<void()>& work) const {
  ranks_.together([&] {
    if (!ranks_.is_root()) return;
    try {
      work();
    } catch (const std::system_error& error) {
      throw SharedError(fmt::format("{}\n  fix: make room for {}, or check its permissions",
                                    error.what(), folder_.string()));
    }
  });
}

void Ledger::claim_all(const std::vector<Path>& files) {
  on_root([&] {
    guard_();
    std::string lines;
    for (const Path& file : files) {
      if (std::error_code error; !fs::create_directories(file.parent_path(), error) && error)
        throw std::system_error(error, "cannot write " + file.string());
      if (holds(file)) continue;
      for (const Path& name : {file, draft_of(file)}) {
        if (is_taken(name)) set_aside(name);
      }
      adopt(file);
      lines += journal_line("wrote", name_of(file));
    }
    if (lines.empty()) return;
    append_to(path(), lines);
    flush_to_disk(path());  // No loss of power may leave a file that the list lacks.
  });
}

fs::path Ledger::claim(const Path& file) {
  // `weft plot` may have listed it since this run began.
  if (ranks_.is_root() && !holds(file) && is_taken(file)) read();
  claim_all({file});
  return file;
}

bool Ledger::holds(const Path& file) const {
  return !order_.empty() && order_.contains(name_of(file));
}

std::vector<fs::path> Ledger::files() const { return in_order(""); }

std::vector<fs::path> Ledger::files_beginning(const Path& start) const {
  return in_order(name_of(start));
}

void Ledger::remove(const Path& file) {
  const std::string name = name_of(file);
  if (spared_.contains(name) || order_.erase(name) == 0) return;
  fs::remove(file);
  fs::remove(draft_of(file));
  append_to(path(), journal_line("removed", name));
  if (leads_out(name)) return;
  Path parent = Path(name).parent_path();
  while (!parent.empty() && rmdir((folder_ / parent).c_str()) == 0) parent = parent.parent_path();
}

void Ledger::note_checkpoint(bool had) {
  if (std::exchange(had_checkpoint_, had) != had)
    append_to(path(), journal_line("checkpoint", had ? "yes" : "no"));
}

void Ledger::note_prefix(const std::string& prefix) {
  if (!prefix.empty()) prefixes_.insert(prefix);
}

void Ledger::erase() const {
  std::error_code ignored;
  fs::remove(path(), ignored);
}

void Ledger::rewrite(std::optional<RunRecord> run) {
  last_run_ = std::move(run);
  std::erase_if(order_, [&](const auto& entry) {
    return !is_taken(folder_ / entry.first) && !is_taken(draft_of(folder_ / entry.first));
  });
  write_atomically(path(), [&](std::ostream& out) {
    out << journal_line("folder", fs::canonical(folder_))
        << journal_line("inode", inode_of(folder_));
    if (last_run_) {
      out << journal_line("run", last_run_->case_name);
      for (const std::string& setting : last_run_->settings) out << journal_line("set", setting);
    }
    for (const std::string& prefix : prefixes_) out << journal_line("prefix", prefix);
    if (had_checkpoint_) out << journal_line("checkpoint", "yes");
    for (const Path& file : files()) out << journal_line("wrote", name_of(file));
  });
}

std::string Ledger::name_of(const Path& file) const {
  const Path as_given = fs::absolute(file).lexically_relative(fs::absolute(folder_));
  return leads_out(as_given) ? real_name_of(file) : as_given.lexically_normal();
}

fs::path Ledger::real_name_of(const Path& file) const {
  const Path real = real_place(file);
  const Path within = real.lexically_relative(fs::weakly_canonical(fs::absolute(folder_)));
  return leads_out(within) ? real : within;
}

std::vector<fs::path> Ledger::in_order(const std::string& start) const {
  std::vector<std::pair<std::int64_t, std::string>> found;
  for (auto entry = order_.lower_bound(start);
       entry != order_.end() && entry->first.starts_with(start); ++entry) {
    found.emplace_back(entry->second, entry->first);
  }
  std::ranges::sort(found);
  std::vector<Path> files;
  files.reserve(found.size());
  for (const auto& [order, name] : found) files.push_back(folder_ / name);
  return files;
}

// A copy of a folder owns the copies of the files within it, but not the originals outside, which
// its links may still lead to.
void Ledger::read() {
  std::ifstream journal(path(), std::ios::binary);
  Path original;
  bool is_copy = false;
  for (std::string word, text; journal >> word >> std::quoted(text) && journal.get() == '\n';) {
    if (word == "run") last_run_ = {.case_name = text};
    if (word == "set" && last_run_) last_run_->settings.push_back(text);
    if (word == "prefix") note_prefix(text);
    if (word == "checkpoint") had_checkpoint_ = text == "yes";
    if (word == "folder") original = text;
    if (word == "inode") is_copy = text != inode_of(folder_);
    if (word == "wrote") {
      std::error_code absent;
      if (!is_copy || !leads_out(real_name_of(folder_ / text))) {
        order_.try_emplace(text, ++entries_);
      } else if (!leads_out(text) && fs::equivalent(original / text, folder_ / text, absent)) {
        shared_file_ = folder_ / text;
      }
    }
    if (word == "removed") order_.erase(text);
  }
}

void Ledger::set_aside(const Path& file) const {
  Path kept = file.string() + ".kept";
  while (is_taken(kept)) kept += ".kept";
  fs::rename(file, kept);
  log_(fmt::format("warning: {} is not this run's, which needs the name; it is now {}",
                   file.string(), kept.string()));
}

}  // namespace weft
