#include "input/paths.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <iterator>

namespace weft::input {
namespace {

namespace fs = std::filesystem;

bool is_a_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool may_start_at_the_case(const fs::path& path) {
  return !path.empty() && path.is_relative() && *path.begin() != ".";
}

bool hold_the_same(const fs::path& a, const fs::path& b) {
  if (std::error_code ignored; fs::equivalent(a, b, ignored)) return true;
  std::ifstream first(a, std::ios::binary);
  std::ifstream second(b, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return std::equal(Bytes(first), Bytes(), Bytes(second), Bytes());
}

// gevolution's lists of files are lists of strings.
bool names_input_files(const Key& key) {
  return key.type == Type::path ? key.path != "output.folder" : key.path.ends_with(" file");
}

void find_file(Node& node, const fs::path& case_folder, std::vector<const Node*>& found) {
  for (Node& item : node.children) find_file(item, case_folder, found);
  if (node.kind != Kind::string ||
      (node.origin != Origin::added && node.origin != Origin::replaced))
    return;
  const fs::path given = node.string;
  if (const fs::path beside = case_folder / given;
      may_start_at_the_case(given) && is_a_file(beside)) {
    if (!is_a_file(given)) {
      node.string = beside.string();
    } else if (!hold_the_same(given, beside)) {
      throw InputError(
          node.place,
          fmt::format(
              "'{}' names two files that differ, from the current folder and from the case's",
              node.string),
          fmt::format("write ./{} for the one, or {} for the other", node.string,
                      fs::absolute(beside).lexically_normal().string()));
    }
  }
  if (is_a_file(node.string)) found.push_back(&node);
}

void find_files_in(Node& table, const Schema& schema, const fs::path& case_folder,
                   std::vector<const Node*>& found) {
  for (Node& entry : table.children) {
    const Schema* declared = schema.match(entry);
    if (declared == nullptr) continue;
    if (declared->is_table()) {
      find_files_in(entry, *declared, case_folder, found);
    } else if (names_input_files(*declared->key)) {
      find_file(entry, case_folder, found);
    }
  }
}

}  // namespace

std::vector<const Node*> find_given_files(Node& tree, const Schema& schema,
                                          const fs::path& case_folder) {
  std::vector<const Node*> found;
  find_files_in(tree, schema, case_folder, found);
  return found;
}

void refuse_missing_file(const fs::path& path, const Place& place, const std::string& otherwise) {
  std::string problem = fmt::format("there is no file {}", path.string());
  std::string fix = "give its path from the folder of the case file";
  if (place.file == "--set") {
    std::error_code ignored;
    if (path.is_relative())
      problem += fmt::format(" in the current folder, {}", fs::current_path(ignored).string());
    if (may_start_at_the_case(path)) problem += ", nor in the case's";
    fix = "give its path from the current folder";
  }
  throw InputError(place, problem, otherwise.empty() ? fix : fix + ", or " + otherwise);
}

void require_file(const fs::path& path, const Place& place, const std::string& otherwise) {
  std::error_code ignored;
  if (!fs::exists(path, ignored) || fs::is_directory(path, ignored))
    refuse_missing_file(path, place, otherwise);
}

}  // namespace weft::input
