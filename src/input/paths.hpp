// Where a file that a case or --set names is looked for, and the message if it is not there.
#pragma once

#include <filesystem>

#include "input/schema.hpp"

namespace weft::input {

// A path from --set starts in the current folder or, if it leads to a file only from there, in the
// case's. Makes each such path lead from the current folder, and gives all whose files are there.
// Throws an InputError if it leads to files that differ from both.
std::vector<const Node*> find_given_files(Node& tree, const Schema& schema,
                                          const std::filesystem::path& case_folder);

// `path` leads from the current folder, and `place` is that of its key. `otherwise` ends the fix.
[[noreturn]] void refuse_missing_file(const std::filesystem::path& path, const Place& place,
                                      const std::string& otherwise = "");
// Calls that unless there is such a file.
void require_file(const std::filesystem::path& path, const Place& place,
                  const std::string& otherwise = "");

}  // namespace weft::input
