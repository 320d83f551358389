#include "formats/files/name_pattern.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace weft {

namespace fs = std::filesystem;

bool NamePattern::matches(const fs::path& folder, const fs::path& file) const {
  const std::string beginning = fs::absolute(folder / start).lexically_normal().string();
  const std::string name = fs::absolute(file).lexically_normal().string();
  return name.starts_with(beginning) &&
         fnmatch(rest.c_str(), name.c_str() + beginning.size(), FNM_EXTMATCH | FNM_PATHNAME) == 0;
}

std::vector<fs::path> NamePattern::files_in(const fs::path& folder) const {
  std::vector<fs::path> files;
  std::error_code absent;
  if (rest.empty()) {
    if (fs::exists(fs::symlink_status(folder / start, absent))) files.push_back(folder / start);
    return files;
  }
  const fs::path first = (folder / start).filename();
  const auto depth = std::ranges::count(rest, '/');
  fs::recursive_directory_iterator entry((folder / start).parent_path(),
                                         fs::directory_options::skip_permission_denied, absent);
  for (; entry != fs::end(entry); ++entry) {
    if (entry.depth() >= depth) entry.disable_recursion_pending();
    if (depth == 0 && !entry->path().filename().native().starts_with(first.native())) continue;
    if (matches(folder, *entry)) files.push_back(*entry);
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace weft
