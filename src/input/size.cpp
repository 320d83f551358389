#include "input/size.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/limits.hpp"

namespace weft::input {
namespace {

// With its quotes. One that is never closed takes all the rest.
std::size_t length_of_string(std::string_view text) {
  const char mark = text.front();
  const std::string quotes(text.starts_with(std::string(3, mark)) ? 3 : 1, mark);
  std::size_t at = quotes.size();
  while (at < text.size() && !text.substr(at).starts_with(quotes))
    at += mark == '"' && text[at] == '\\' ? 2 : 1;
  // A string of several lines may end in quotes of its own.
  return std::min(quotes.size() == 1 ? at + 1 : text.find_first_not_of(mark, at), text.size());
}

}  // namespace

void check_nesting(std::size_t depth, const Place& place) {
  if (std::cmp_less_equal(depth, limits::nested_tables)) return;
  throw InputError({.file = place.file, .line = place.line},
                   fmt::format("it is nested more than {} deep", limits::nested_tables),
                   "flatten it");
}

void check_key(std::string_view name, const Place& table) {
  if (name.size() <= limits::key_bytes) return;
  throw InputError(
      table, fmt::format("a key is longer than the limit of {} characters", limits::key_bytes),
      "shorten it");
}

void check_entries(std::size_t count, const Place& table) {
  if (count <= limits::table_entries) return;
  throw InputError(
      table, fmt::format("the table has more entries than the limit of {}", limits::table_entries),
      "put values in a file under [data], and points under [probes]");
}

void check_dotted_keys(std::string_view toml, Place place) {
  for (std::size_t dots = 0; !toml.empty();) {
    const char next = toml.front();
    std::size_t length = 1;
    if (next == '"' || next == '\'') length = length_of_string(toml);
    if (next == '#') length = std::min(toml.find('\n'), toml.size());
    if (next == '\n' || next == ',' || next == '=') dots = 0;
    if (next == '.') check_nesting(++dots, place);
    if (place.line > 0)
      place.line += static_cast<int>(std::ranges::count(toml.substr(0, length), '\n'));
    toml.remove_prefix(length);
  }
}

}  // namespace weft::input
