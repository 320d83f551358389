#include "input/ini.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/letter_case.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "input/size.hpp"

namespace weft::input {
namespace {

std::string_view unquoted(std::string_view text) {
  const bool is_quoted =
      text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

Node node_of(const IniEntry& entry, Kind kind) {
  return {.kind = kind, .place = entry.place, .origin = entry.origin};
}

Node string_node(const IniEntry& entry, std::string_view text) {
  Node node = node_of(entry, Kind::string);
  node.string = text;
  return node;
}

Node number_node(const IniEntry& entry, std::string_view text, const Key& key) {
  if (text.find(',') != std::string_view::npos) {
    throw InputError(entry.place, fmt::format("must be one number, not '{}'", text),
                     "give one number, with a point for decimals and no comma");
  }
  const std::optional<double> number = number_in(text);
  if (!number || !std::isfinite(*number)) {
    const bool is_list = key.type == Type::integers || key.type == Type::reals;
    throw InputError(entry.place, fmt::format("'{}' is not a number", text),
                     fmt::format("give {}{}, and put any remark after a #", describe(key),
                                 is_list ? " with commas between them" : ""));
  }
  Node node = node_of(entry, Kind::real);
  node.real = *number;
  return node;
}

Node boolean_node(const IniEntry& entry, const std::string& text) {
  const std::string word = choice_meant(text, {"yes", "no", "true", "false"});
  Node node = node_of(entry, Kind::boolean);
  node.boolean = word == "yes" || word == "true";
  if (!node.boolean && word != "no" && word != "false") {
    throw InputError(entry.place, fmt::format("'{}' is neither yes nor no", text),
                     "write yes or no");
  }
  return node;
}

Node list_node(const IniEntry& entry, const Key& key) {
  std::string_view text = entry.value;
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  Node list = node_of(entry, Kind::list);
  for (const std::string& item : split_at_commas(text)) {
    list.children.push_back(key.type == Type::strings ? string_node(entry, item)
                                                      : number_node(entry, item, key));
  }
  return list;
}

}  // namespace

IniEntry parse_ini_entry(std::string_view text, Place place, Origin origin) {
  const std::size_t equals = text.find('=');
  place.key = fmt::format("{}", fmt::join(words_of(text.substr(0, equals)), " "));
  if (equals == std::string_view::npos || place.key.empty()) {
    place.key.clear();
    throw InputError(place, fmt::format("'{:.60}' is not KEY = VALUE", trimmed(text)),
                     origin == Origin::file ? "add the = sign, or begin a comment with #"
                                            : "write, for example, --set Ngrid=128");
  }
  return {std::move(place), std::string(trimmed(text.substr(equals + 1))), origin};
}

IniFile read_ini(const std::filesystem::path& path) {
  IniFile file;
  int number = 0;
  for (const std::string& line : read_lines(path)) {
    if (++number == 1) file.first_line = line;
    const std::string_view text = trimmed(std::string_view(line).substr(0, line.find('#')));
    if (text.empty()) continue;
    const Place place{.file = path.string(), .line = number};
    reject_unreadable(text, place);
    file.entries.push_back(parse_ini_entry(text, place, Origin::file));
    check_entries(file.entries.size(), place);
  }
  return file;
}

std::vector<std::string> split_at_commas(std::string_view text) {
  std::vector<std::string> items;
  while (!trimmed(text).empty()) {
    const std::size_t length = std::min(text.find(','), text.size());
    items.emplace_back(unquoted(trimmed(text.substr(0, length))));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return items;
}

std::string choice_meant(const std::string& word, const std::vector<std::string>& choices) {
  if (word.empty()) return word;
  const std::string typed = lower_case(word);
  for (const std::string& choice : choices) {
    const std::string name = lower_case(choice);
    // Very short names begin too many other words: `nonsense` is not `no`.
    const bool extends =
        name.size() > 3 && typed.starts_with(name) && typed.find(',') == std::string::npos;
    if (name.starts_with(typed) || extends) return choice;
  }
  const std::optional<std::string> near = closest_spelling(word, choices);
  return near && word.size() > 4 && lower_case(*near)[0] == typed[0] ? *near : word;
}

Node typed_node(const IniEntry& entry, const Key& key) {
  if (key.type == Type::integers || key.type == Type::reals || key.type == Type::strings) {
    return list_node(entry, key);
  }
  const std::string text(unquoted(entry.value));
  if (text.empty() && key.type != Type::string) {
    throw InputError(entry.place, "the value is missing",
                     fmt::format("give {}, or remove the line", describe(key)));
  }
  switch (key.type) {
      // clang-format off
    case Type::boolean: return boolean_node(entry, text);
    case Type::integer:
    case Type::real: return number_node(entry, text, key);
    default: return string_node(entry, choice_meant(text, key.range.choices));
      // clang-format on
  }
}

}  // namespace weft::input
