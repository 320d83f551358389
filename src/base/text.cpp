#include "base/text.hpp"

#include <fmt/core.h>
#include <unicode/ucnv.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <limits>
#include <memory>
#include <sstream>

#include "base/limits.hpp"

namespace weft {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

void replace_all(std::string& text, std::string_view old, std::string_view replacement) {
  if (text.find(old) == nowhere) return;
  std::string result;
  std::size_t start = 0;
  for (std::size_t at = text.find(old); at != nowhere; at = text.find(old, start)) {
    result.append(text, start, at - start).append(replacement);
    start = at + old.size();
  }
  text = result.append(text, start);
}

}  // namespace

std::string_view trimmed(std::string_view text, std::string_view waste) {
  const std::size_t first = text.find_first_not_of(waste);
  return first == nowhere ? "" : text.substr(first, text.find_last_not_of(waste) + 1 - first);
}

std::optional<double> number_in(std::string_view cell) {
  std::string text(cell.starts_with('+') ? cell.substr(1) : cell);
  replace_all(text, "−", "-");
  std::ranges::replace(text, ',', '.');
  std::ranges::replace_if(text, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  const std::size_t sign = text.find_last_of("+-");
  if (sign != nowhere && sign + 4 == text.size() && text.find('.') < sign &&
      text.find_first_of("eE") == nowhere) {
    text.insert(sign, 1, 'e');
  }
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string decoded(std::string_view bytes) {
  static_assert(U_CHARSET_IS_UTF8, "ICU must take unmarked text for UTF-8 in any locale");
  constexpr std::size_t most = std::numeric_limits<std::int32_t>::max();
  if (bytes.size() > most) throw std::length_error("a text of 2 GiB or more cannot be read");
  if (bytes.empty()) return "";
  const auto size = static_cast<std::int32_t>(bytes.size());
  const auto room = static_cast<std::int32_t>(std::min(3 * bytes.size(), most));
  const auto utf8 = std::make_unique_for_overwrite<char[]>(room);  // Unused pages cost nothing.

  const char* const first = &bytes.front();
  UErrorCode status = U_ZERO_ERROR;
  const std::int32_t length =
      ucnv_convert("UTF-8", ucnv_detectUnicodeSignature(first, size, nullptr, &status), utf8.get(),
                   room, first, size, &status);
  if (U_FAILURE(status))
    throw std::runtime_error(fmt::format("cannot decode a text ({})", u_errorName(status)));

  std::string text(utf8.get(), length);
  for (const char* unseen : {"\uFEFF", "\u200B", "\x1A"}) replace_all(text, unseen, "");
  for (const char* end : {"\r\n", "\r"}) replace_all(text, end, "\n");
  return text;
}

void reject_unreadable(std::string_view text, const Place& place) {
  if (text.find(unreadable_mark) == nowhere) return;
  throw InputError(place, fmt::format("'{:.60}' has a character that is not UTF-8", text),
                   "save the file as UTF-8");
}

std::string read_text(const std::filesystem::path& path) {
  const Place place{.file = path.string()};
  std::error_code ignored;
  std::ifstream stream(path, std::ios::binary);
  if (!stream || std::filesystem::is_directory(path, ignored)) {
    const bool exists = std::filesystem::exists(path, ignored);
    throw InputError(place, exists ? "the file cannot be read" : "there is no such file",
                     exists ? "check that it is a file, and its permissions" : "check the path");
  }
  // In pieces, since a pipe or a device does not tell its size.
  std::string bytes;
  for (std::array<char, 16384> piece{}; stream;) {
    stream.read(piece.data(), piece.size());
    bytes.append(piece.data(), stream.gcount());
    if (bytes.size() > limits::case_bytes) {
      throw InputError(
          place,
          fmt::format("the file is larger than the limit of {} MiB", limits::case_bytes >> 20),
          "check the path; put tables of values in files of their own, under [data] or [probes]");
    }
  }
  std::string text = decoded(bytes);
  if (text.find('\0') != nowhere) {
    throw InputError(place, "the file is not text in a known encoding",
                     "check the path, or save the file as UTF-8");
  }
  return text;
}

std::string with_plain_spaces(std::string text) {
  for (const std::string_view space : typeset_spaces) replace_all(text, space, " ");
  return text;
}

std::vector<std::string> read_lines(const std::filesystem::path& path) {
  std::string text = with_plain_spaces(read_text(path));
  std::ranges::replace(text, '\t', ' ');
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string fix_for_lookalike(std::string_view text) {
  struct Lookalike {
    std::string_view character, name, plain;
  };
  constexpr auto lookalikes = std::to_array<Lookalike>({
      {"\u2212", "Unicode minus sign (U+2212)", "-"},
      {"\u2013", "dash (U+2013)", "-"},
      {"\u00A0", "no-break space (U+00A0)", "space"},
      {"\u202F", "narrow no-break space (U+202F)", "space"},
      {"\u2009", "thin space (U+2009)", "space"},
      {"\u200B", "zero-width space (U+200B)", "space"},
      {"“", "curly quotes", "\""},
      {"‘", "curly quotes", "'"},
  });
  for (const auto& [character, name, plain] : lookalikes) {
    if (text.find(character) != nowhere)
      return fmt::format("replace the {} with a plain {}", name, plain);
  }
  return "";
}

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words;
  for (line = trimmed(line); !line.empty(); line = trimmed(line.substr(words.back().size()))) {
    words.push_back(line.substr(0, line.find_first_of(" \t")));
  }
  return words;
}

}  // namespace weft
