#include "input/toml_hints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace weft::input {
namespace {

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

}  // namespace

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

}  // namespace weft::input
