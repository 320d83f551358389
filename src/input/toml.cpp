#include "input/toml.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <sstream>

#include "base/text.hpp"
#include "input/size.hpp"

namespace weft::input {
namespace {

// A value from the command line has no lines to tell apart.
Place on_line(Place place, const toml::source_region& source) {
  if (place.line > 0) place.line = static_cast<int>(source.begin.line);
  return place;
}

Node convert(const toml::node& from, const Place& place, Origin origin, std::size_t depth = 0);

// toml++ sorts keys by name, but the user's order is that of the monitors' columns.
std::vector<Node> convert_entries(const toml::table& table, const Place& place, Origin origin,
                                  std::size_t depth) {
  check_entries(table.size(), place);
  std::vector<const toml::key*> keys;
  for (const auto& [key, value] : table) keys.push_back(&key);
  std::ranges::sort(keys, [](auto* a, auto* b) { return a->source().begin < b->source().begin; });

  std::vector<Node> entries;
  for (const toml::key* key : keys) {
    const Place entry = on_line(place_within(place, key->str()), key->source());
    check_key(key->str(), on_line(place, key->source()));
    reject_unreadable(key->str(), on_line(place, key->source()));
    entries.push_back(convert(*table.get(key->str()), entry, origin, depth + 1));
    entries.back().name = key->str();
  }
  return entries;
}

Node convert(const toml::node& from, const Place& place, Origin origin, std::size_t depth) {
  check_nesting(depth, place);
  Node node{.place = place, .origin = origin};
  if (const auto* table = from.as_table()) {
    node.children = convert_entries(*table, place, origin, depth);
  } else if (const auto* array = from.as_array()) {
    node.kind = Kind::list;
    for (const toml::node& item : *array) {
      node.children.push_back(convert(item, on_line(place, item.source()), origin, depth + 1));
    }
  } else if (const auto* string = from.as_string()) {
    node.kind = Kind::string;
    node.string = string->get();
    reject_unreadable(node.string, place);
  } else if (const auto* integer = from.as_integer()) {
    node.kind = Kind::integer;
    node.integer = integer->get();
  } else if (const auto* real = from.as_floating_point()) {
    node.kind = Kind::real;
    node.real = real->get();
  } else if (const auto* boolean = from.as_boolean()) {
    node.kind = Kind::boolean;
    node.boolean = boolean->get();
  } else {
    throw InputError(place, "this reads as a date or a time of day", "put it in quotes");
  }
  return node;
}

std::string_view line_of(std::string_view text, int line) {
  for (int skipped = 1; skipped < line; ++skipped) text.remove_prefix(text.find('\n') + 1);
  return text.substr(0, text.find_first_of("\r\n"));
}

// What stands before the =, if it looks like a key.
std::string key_on(std::string_view line) {
  std::string key;
  std::string more;
  std::istringstream(std::string(line.substr(0, line.find('=')))) >> key >> more;
  return line.find('=') != line.npos && more.empty() ? key : "";
}

bool has(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }
bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_letter(char letter) { return std::isalpha(static_cast<unsigned char>(letter)) != 0; }

// Without its comment, and with nothing between its quotes.
std::string bare_part(std::string_view line) {
  std::string bare;
  char open_quote = 0;
  for (const char letter : line) {
    if (open_quote == 0 && letter == '#') break;
    if (open_quote == 0 || letter == open_quote) bare += letter;
    if (letter == open_quote) {
      open_quote = 0;
    } else if (open_quote == 0 && (letter == '"' || letter == '\'')) {
      open_quote = letter;
    }
  }
  return bare;
}

std::string hint_for_decimal_point(std::string_view value) {
  for (auto dot = value.find('.'); dot != value.npos; dot = value.find('.', dot + 1)) {
    const bool digit_before = dot > 0 && is_digit(value[dot - 1]);
    const bool digit_after = dot + 1 < value.size() && is_digit(value[dot + 1]);
    if (digit_after && !digit_before) return "put a digit before the point: 0.5, not .5";
    if (digit_before && !digit_after) return "put a digit after the point: 1.0, not 1.";
  }
  return "";
}

std::string hint_for_value(std::string_view value) {
  if (value.empty()) return "give a value after the =, on the same line";
  if (value == "True" || value == "False") return "write true or false in lower case";
  const bool is_one_item = value.find_first_of("[]{}\"'") == value.npos;
  const bool is_formula = value.find_first_of("/*^(") != value.npos;
  if (is_one_item && number_in(value)) {
    if (has(value, ",")) return "write decimals with a point: 0.5, not 0,5";
    if (has(value, "d") || has(value, "D")) return "write the exponent with e: 1e-3, not 1d-3";
  }
  if (is_one_item && (is_formula || is_letter(value.front()))) {
    return fmt::format("put an expression or a text in quotes: \"{}\"", value);
  }
  if (is_formula) return "put each expression in quotes, as in [\"1/3\", 0]";
  return hint_for_decimal_point(value);
}

// Guesses how to mend a line that is not TOML. `complaint` is the parser's.
std::string toml_hint(std::string_view line, std::string_view complaint) {
  const std::string bare = bare_part(line);
  if (auto hint = fix_for_lookalike(bare); !hint.empty()) return hint;
  if (has(complaint, "redefine")) return "give each key and each [table] only once";
  if (has(complaint, "escape")) return "write paths with /, or put them in 'single quotes'";
  if (has(bare, unreadable_mark)) return "save the file as UTF-8";

  // A line with no = may be the middle of an array.
  const std::size_t equals = bare.find('=');
  const std::string_view key = std::string_view(bare).substr(0, equals == bare.npos ? 0 : equals);
  if (std::ranges::any_of(key, [](char byte) { return (byte & 0x80) != 0; })) {
    return fmt::format("put a key that is not ASCII in quotes: \"{}\"", trimmed(key));
  }
  if (equals != bare.npos || has(bare, ",")) {
    const auto value = trimmed(std::string_view(bare).substr(equals == bare.npos ? 0 : equals + 1));
    if (auto hint = hint_for_value(value); !hint.empty()) return hint;
  }
  return "write key = value, with texts and expressions in quotes, commas between items, and "
         "every quote and bracket closed";
}

}  // namespace

Node read_toml(const std::string& file) {
  std::error_code ignored;
  if (std::filesystem::is_directory(file, ignored)) {
    throw InputError({.file = file}, "this is a folder", "name the case file in it");
  }
  if (!std::filesystem::exists(file, ignored)) {
    throw InputError({.file = file}, "there is no such file",
                     "check the path, or start from an example with `weft new`");
  }
  return parse_toml(read_text(file), file);
}

Node parse_toml(std::string_view text, const std::string& file) {
  const Place top{.file = file, .line = 1};
  check_dotted_keys(text, top);
  try {
    return convert(toml::parse(text), top, Origin::file);
  } catch (const toml::parse_error& error) {
    const int number = std::max(1, static_cast<int>(error.source().begin.line));
    const std::string_view line = line_of(text, number);
    throw InputError({.file = file, .line = number, .key = key_on(line)},
                     fmt::format("this is not valid TOML ({})", error.description()),
                     toml_hint(line, error.description()));
  }
}

Node parse_value(std::string_view text, const Place& place, Origin origin) {
  Node bare{.kind = Kind::string, .place = place, .origin = origin, .string = std::string(text)};
  // Anything else has no keys, but may be an expression with many points.
  if (text.find_first_of("{\n") != text.npos && text.find('=') != text.npos)
    check_dotted_keys(text, place);
  try {
    const toml::table table = toml::parse(fmt::format("value = {}", text));
    const toml::node& value = *table.get("value");
    if (table.size() != 1 || value.is_date() || value.is_time()) return bare;
    Node node = convert(value, {.file = place.file, .key = place.key}, origin);
    node.place = place;
    return node;
  } catch (const toml::parse_error&) {
    return bare;
  }
}

}  // namespace weft::input
