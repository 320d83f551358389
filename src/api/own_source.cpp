#include "api/own_source.hpp"

#include <fmt/core.h>

#include <iomanip>
#include <set>
#include <sstream>

#include "base/text.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

// Compilers' messages then name the user's own files and lines.
std::string line_mark(int number, const fs::path& file) {
  std::ostringstream mark;
  mark << "#line " << number << ' ' << std::quoted(file.string()) << '\n';
  return mark.str();
}

// Each file is included once.
class Expansion {
 public:
  void add_file(const fs::path& file) {
    if (!included_.insert(fs::weakly_canonical(file)).second) return;
    try {
      add(read_text(file), file);
    } catch (const InputError& error) {
      throw KernelError(
          fmt::format("the kernel file '{}' cannot be read: {}", file.string(), error.what()));
    }
  }

  void add(const std::string& source, const fs::path& file) {
    std::istringstream lines(source);
    text += line_mark(1, file);
    int number = 1;
    for (std::string line; std::getline(lines, line); ++number) {
      std::istringstream words(line);
      char hash = 0;
      std::string directive;
      std::string argument;
      words >> hash >> directive >> std::ws;
      const bool is_quoted = words.peek() == '"';
      words >> std::quoted(argument);
      if (hash == '#' && directive == "include" && is_quoted) {
        add_file(file.parent_path() / argument);
        text += line_mark(number + 1, file);
      } else {
        text += hash == '#' && directive == "pragma" && argument == "once" ? "\n" : line + "\n";
      }
    }
  }

  std::string text;

 private:
  std::set<fs::path> included_;
};

}  // namespace

KernelSource own_source(const kernels::Source& source) {
  if (source.name.empty()) throw KernelError("a kernel's source needs the name of its struct");
  if (source.text.empty() == source.file.empty()) {
    throw KernelError(source.name + ": give its source as either a text or a file");
  }
  Expansion expansion;
  if (source.text.empty()) {
    expansion.add_file(source.file);
  } else {
    expansion.add(source.text, "text");
  }
  // The text and the name are read in a namespace of their own, where no name that the language
  // gains can clash with the user's. Messages call the kernel by its struct's plain name.
  const std::string qualified = source.name.substr(0, source.name.find('<'));
  const std::string plain = qualified.substr(qualified.rfind(':') + 1);
  return {.file = "kernel/all.hpp",
          .type = "own::" + plain,
          .generated = fmt::format(R"(namespace own_text {{
{}{}using WeftNamed = {};
}}
namespace own {{ using {} = own_text::WeftNamed; }})",
                                   expansion.text, line_mark(1, "name"), source.name, plain),
          .group_size = {source.group_size.x, source.group_size.y, source.group_size.z},
          .tile_width = source.tile_width};
}

}  // namespace weft
