// Reads .par files, and their values.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/letter_case.hpp"
#include "base/limits.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "expression/scope.hpp"
#include "input/ini.hpp"
#include "solvers/incompressible/nek5000/parameters.hpp"

namespace weft::incompressible::nek5000 {
namespace {

using input::Node;

std::string_view without_comment(std::string_view line) {
  bool is_quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    is_quoted ^= line[at] == '"';
    if (!is_quoted && (line[at] == '#' || line[at] == ';')) return trimmed(line.substr(0, at));
  }
  return trimmed(line);
}

Node& add_to(Node& table, Node entry) {
  if (table.children.size() >= limits::table_entries)
    throw InputError(entry.place, "there are too many keys", "check that this is a .par file");
  return table.children.emplace_back(std::move(entry));
}

Node& open_section(Node& root, std::string_view line, Place place) {
  if (!line.ends_with(']'))
    throw InputError(place, "a section's line does not end with ]", "write, say, [GENERAL]");
  place.key = fmt::format("{}", fmt::join(words_of(line.substr(1, line.size() - 2)), " "));
  std::string name = lower_case(place.key);
  if (name == "fluid velocity" || name == "fluid pressure") name.erase(0, name.find(' ') + 1);
  Node* known = root.find(name);
  return known != nullptr ? *known : add_to(root, {.name = name, .place = place});
}

void add_key(Node& section, std::string_view line, const Place& at) {
  const std::size_t equals = line.find('=');
  if (equals == std::string_view::npos || equals == 0) {
    throw InputError(at, fmt::format("'{:.60}' is neither a [SECTION] nor a key = value", line),
                     "mend it, or start it with # if it is a comment");
  }
  const std::string_view key = trimmed(line.substr(0, equals));
  const Node entry{.kind = input::Kind::string,
                   .name = lower_case(key),
                   .place = {at.file, at.line, section.place_of(key).key},
                   .string = std::string(trimmed(line.substr(equals + 1)))};
  if (const Node* first = section.find(entry.name); first == nullptr) {
    add_to(section, entry);
  } else if (first->string != entry.string) {
    throw InputError(entry.place, fmt::format("line {} gives it another value", first->place.line),
                     "remove one of them");
  }
}

}  // namespace

Node read_par(const std::filesystem::path& file) {
  Node root{.place = {file.string(), 1}};
  Node* section = &root;
  std::string line;
  for (int number = 0; const std::string& text : read_lines(file)) {
    const Place place{file.string(), ++number};
    line += without_comment(text);
    if (line.ends_with('\\')) {
      line.pop_back();
      continue;
    }
    reject_unreadable(line, place);
    if (line.starts_with('[')) {
      section = &open_section(root, line, place);
    } else if (!line.empty()) {
      add_key(*section, line, place);
    }
    line.clear();
  }
  if (!line.empty()) throw InputError(root.place, "its last line ends with \\", "remove that");
  return root;
}

std::string word_of(const Entry& entry) {
  std::string word = lower_case(entry.text_or(""));
  std::erase_if(word, [](char letter) { return letter == ' ' || letter == '"'; });
  return word;
}

std::string choice_of(const Entry& entry, const std::vector<std::string>& choices,
                      const std::string& otherwise) {
  if (!entry) return otherwise;
  std::string word = word_of(entry);
  if (std::ranges::count(choices, word) > 0) return word;
  entry.refuse(fmt::format("'{}' is not among the choices", entry.text()),
               suggest_name(word, choices));
}

bool is_yes(const Entry& entry, bool otherwise) {
  const std::string word = choice_of(
      entry, {"yes", "no", "true", "false", "y", "n", "t", "f", "1", "0"}, otherwise ? "y" : "n");
  return word.find_first_of("yt1") == 0;
}

double number_of(const Entry& entry, const std::string& text) {
  if (text.find(',') != std::string::npos) {
    entry.refuse(fmt::format("must be one number, not '{}'", text),
                 "write a point for decimals, and no comma");
  }
  const std::string bare(trimmed(text, " \""));
  const std::optional<double> plain = number_in(bare);
  const double number = plain ? *plain : expression::Scope().constant({bare, entry.place()});
  if (!std::isfinite(number)) entry.refuse("it is not finite", "give a number");
  return number;
}

double diffusion_of(const Entry& entry) {
  const double number = number_of(entry);
  return number < 0 ? -1 / number : number;
}

std::vector<std::string> items_of(const Entry& entry) {
  return entry ? input::split_at_commas(entry.text()) : std::vector<std::string>();
}

Options options_of(const Entry& entry, const std::vector<std::string>& known) {
  const std::string text = word_of(entry);
  Options options;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    // The plus of an exponent has no name after it.
    for (end = text.find('+', start);
         end < text.size() && std::isdigit(static_cast<unsigned char>(text[end + 1])) != 0;)
      end = text.find('+', end + 1);
    end = std::min(end, text.size());
    const std::string part = text.substr(start, end - start);
    const std::string name = part.substr(0, part.find('='));
    if (std::ranges::count(known, name) == 0)
      entry.refuse(fmt::format("'{}' is not among its options", name), suggest_name(name, known));
    options[name] = part.substr(std::min(name.size() + 1, part.size()));
  }
  return options;
}

}  // namespace weft::incompressible::nek5000
