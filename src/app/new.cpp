// weft new
#include <fmt/format.h>

#include <map>
#include <ostream>

#include "app/commands.hpp"
#include "base/embedded.hpp"
#include "base/spelling.hpp"
#include "formats/files/files.hpp"

namespace weft {

// The files in the folders under examples/, built into the program.
std::span<const EmbeddedFile> example_files();

namespace {

// The content of each of its files, by name.
using Example = std::map<std::string, std::string_view>;

std::string case_of(const std::string& name, const Example& example) {
  return name + (example.contains(name + ".ini") ? ".ini" : ".toml");
}

std::map<std::string, Example> all_examples() {
  std::map<std::string, Example> examples;
  for (const EmbeddedFile& file : example_files()) {
    const std::filesystem::path path = file.path;
    examples[path.parent_path().string()][path.filename().string()] = file.content;
  }
  std::erase_if(examples, [](const auto& entry) {
    return !entry.second.contains(case_of(entry.first, entry.second));
  });
  return examples;
}

std::string_view first_comment(std::string_view text) {
  const auto start = text.find_first_not_of("# ", text.find('#'));
  if (start == std::string_view::npos) return {};
  return text.substr(start, text.find('\n', start) - start);
}

void list(const std::map<std::string, Example>& examples, Console& console) {
  console.print("`weft new NAME` copies one of these examples into the current folder:");
  for (const auto& [name, files] : examples) {
    console.print(fmt::format("  {:<17} {}", name, first_comment(files.at(case_of(name, files)))));
  }
}

void copy_here(const Example& example, Console& console) {
  for (const auto& [name, content] : example) {
    if (!std::filesystem::exists(std::filesystem::symlink_status(name))) continue;
    throw InputError({.file = name}, "exists already, so nothing was copied",
                     "move it away, or use another folder");
  }
  for (const auto& file : example) {
    write_atomically(file.first, [&](std::ostream& out) { out << file.second; });
    console.print("Wrote " + file.first);
  }
}

}  // namespace

void new_command(const App& app, const std::string& example) {
  const std::map<std::string, Example> examples = all_examples();
  if (example.empty()) {
    list(examples, app.console);
    return;
  }
  if (!examples.contains(example)) {
    std::vector<std::string> names;
    names.reserve(examples.size());
    for (const auto& [name, files] : examples) names.push_back(name);
    const auto guess = closest_spelling(example, names);
    throw InputError({}, fmt::format("there is no example '{}'", example),
                     guess ? fmt::format("ask for '{}'", *guess) : suggest_name(example, names));
  }
  app.ranks.together([&] {
    if (app.ranks.is_root()) copy_here(examples.at(example), app.console);
  });
  app.console.print("Run it with: weft run " + case_of(example, examples.at(example)));
}

}  // namespace weft
